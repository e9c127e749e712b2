#pragma once

#include "base/json.h"
#include "files/file.h"

namespace kinetok::masks {

/// Whether the file is a mask model in the layout of PaliGemma's `vae-oid.npz`.
bool is_mask_npz(const fs::path& path);

/// What `inspect` says of a mask model, a checkpoint of one, or its run folder.
Json describe_mask_model(const fs::path& source);

}  // namespace kinetok::masks
