#include "tasks/lift/filming.h"

namespace kinetok::lift {

Quat look_at(const Vec3& position, const Vec3& target) {
  const Vec3 back = unit_or(position - target, Vec3::axis(2));
  const Vec3 right = unit_or(cross(Vec3::axis(1), back), Vec3::axis(0));
  return Quat::from_axes(right, cross(back, right));
}

scene::CameraFile camera_ring(const RingOptions& options) {
  scene::CameraFile file{Array<float>({std::ssize(options.azimuths), scene::kCameraValues}), options.size};
  for (int64_t i = 0; i < file.cameras.rows(); ++i) {
    const double angle = options.azimuths[i] * kRadiansPerDegree;
    const double distance = options.distances[i % options.distances.size()];
    const Vec3 position{
        {distance * std::sin(angle), options.heights[i % options.heights.size()], distance * std::cos(angle)}};
    const scene::Camera camera{{look_at(position, Vec3::axis(1)), position},
                               {options.focal / options.size.width, options.focal / options.size.height}};
    camera.store(file.cameras.row(i));
  }
  return file;
}

void aim_cameras(Array<float>& cameras, const Vec3& target) {
  for (int64_t i = 0; i < cameras.rows(); ++i) {
    scene::Camera camera = scene::Camera::from(cameras.row(i));
    const Vec3 position = camera.to_world.translation + Vec3{{target[0], 0, target[2]}};
    camera.to_world = {look_at(position, target), position};
    camera.store(cameras.row(i));
  }
}

std::optional<Footage> film(const Array<float>& joints, const Array<float>& cameras, scene::ImageSize size) {
  constexpr double kNearest = 0.01;
  const int64_t count = joints.shape()[1];
  Footage footage{Array<float>({joints.rows(), count, 2}), Array<float>(joints.shape())};
  const float* in = joints.data();
  float* flat = footage.keypoints.data();
  float* deep = footage.poses.data();
  for (int64_t t = 0; t < joints.rows(); ++t) {
    const scene::Camera camera = scene::Camera::from(cameras.row(std::min(t, cameras.rows() - 1)));
    const Transform to_view = camera.world_to_view();
    for (int64_t joint = 0; joint < count; ++joint, in += 3) {
      const Vec3 seen = to_view.apply(Vec3::from(in));
      if (seen[2] < kNearest) return std::nullopt;
      *flat++ = (camera.centre[0] + camera.focal[0] * seen[0] / seen[2]) * size.width;
      *flat++ = (camera.centre[1] + camera.focal[1] * seen[1] / seen[2]) * size.height;
      deep = std::copy(seen.at.begin(), seen.at.end(), deep);
    }
  }
  return footage;
}

}  // namespace kinetok::lift
