#pragma once

#include <torch/types.h>

#include <cstdint>
#include <optional>

/// A camera is 11 values: a camera-to-world quaternion, a position, and fx / width, fy / height, cx / width and
/// cy / height. It looks along its own -z, with x to the right and y up. Everything here is differentiable.
namespace kinetok::scene {

struct NormalizeOptions {
  /// [..., 1, 4, 4], from the world to the new frame. By default the first camera's frame is the new one.
  torch::Tensor reference;
  /// [..., 1, 1]. By default it is the distance of the farthest camera from the new origin.
  torch::Tensor extent;
  /// Only the first so many cameras count towards that default.
  std::optional<int64_t> frames;
};

struct NormalizedCameras {
  torch::Tensor cameras;
  /// As options, these two put other cameras in the same space.
  torch::Tensor reference;
  torch::Tensor extent;
  /// What positions were divided by: `extent` + 0.01. Multiply by this to get the world's units back.
  torch::Tensor scale;
};

/// `cameras` is [..., N, 11]: paths of N cameras.
NormalizedCameras normalize_cameras(const torch::Tensor& cameras, const NormalizeOptions& options = {});

/// Both are [..., height, width, 3], in world space. Directions have unit length.
struct Rays {
  torch::Tensor origins;
  torch::Tensor directions;
};

/// Through the centre of each pixel of cameras [..., 11]. `uv_offset` is [..., height, width, 2], and moves a ray to
/// the right and down, in units of cx and cy.
Rays create_rays(const torch::Tensor& cameras, int64_t height, int64_t width, const torch::Tensor& uv_offset = {});

/// [..., height, width, 6]: each ray's direction, then its point nearest to the world's origin.
torch::Tensor create_ray_maps(const torch::Tensor& cameras, int64_t height, int64_t width);

/// Standard deviations of normal noise.
struct PoseNoise {
  double rotation = 0;  ///< on each value of the quaternion, which is then made unit again
  double position = 0;
  /// LibTorch's global one by default. A CPU generator gives the same noise on any device.
  std::optional<at::Generator> generator;
};

/// Poses are [..., 7], a quaternion and a position, or whole cameras. `fraction` is [...].
torch::Tensor sample_between(const torch::Tensor& from, const torch::Tensor& to, const torch::Tensor& fraction,
                             const PoseNoise& noise = {});

/// From paths [..., N, 11] and `times` [M] or [..., M] to [..., M, 11]. The first camera is at 0 and the last at 1.
torch::Tensor sample_path(const torch::Tensor& cameras, const torch::Tensor& times, const PoseNoise& noise = {});

}  // namespace kinetok::scene
