#pragma once

#include "scene/camera_file.h"

namespace kinetok::scene {

/// A `transforms.json` of NeRF, Instant NGP or Nerfstudio. Their cameras have the same axes as ours.
CameraFile read_nerf(const Json& json, std::optional<ImageSize> size, const Notes& notes);

}  // namespace kinetok::scene
