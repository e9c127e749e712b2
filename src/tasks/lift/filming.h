#pragma once

#include <optional>
#include <span>
#include <vector>

#include "scene/camera_file.h"

/// The world here is in metres, with y up.
namespace kinetok::lift {

/// The rotation of an upright camera at `position` that faces `target`.
Quat look_at(const Vec3& position, const Vec3& target);

struct RingOptions {
  std::vector<double> azimuths;  // degrees; 0 is on +z and 90 on +x
  // The cameras take these in turn.
  std::vector<double> distances{8};  // over the ground
  std::vector<double> heights{1.5};
  double focal = 1145;  // pixels
  scene::ImageSize size{1000, 1000};
};

/// Cameras around the y axis, which face the point 1 m above the origin.
scene::CameraFile camera_ring(const RingOptions& options);

/// Moves cameras, [N, 11], as the origin moves to the ground under `target`, and turns each to face `target`.
void aim_cameras(Array<float>& cameras, const Vec3& target);

struct Footage {
  Array<float> keypoints;  // [frames, joints, 2], pixels from the top left corner
  Array<float> poses;      // [frames, joints, 3], with x to the right, y down and z ahead
};

/// Films `joints`, [frames, joints, 3], through one camera or one for each frame. Nothing if a joint gets behind it.
std::optional<Footage> film(const Array<float>& joints, const Array<float>& cameras, scene::ImageSize size);

}  // namespace kinetok::lift
