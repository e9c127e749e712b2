#pragma once

#include "base/json.h"
#include "files/file.h"

namespace kinetok::lift {

/// What `inspect` says of a `.npz` file of keypoints or of their 3D poses. Null for anything else.
Json describe_keypoints(const fs::path& path);

/// What `inspect` says of a lifter, a checkpoint of one, or its run folder.
Json describe_lifter_file(const fs::path& source);

}  // namespace kinetok::lift
