#pragma once

#include "base/file.h"
#include "base/json.h"

namespace kinetok::lift {

/// What `inspect` says of a `.npz` file of keypoints or of their 3D poses. Null for anything else.
Json describe_keypoints(const fs::path& path);

}  // namespace kinetok::lift
