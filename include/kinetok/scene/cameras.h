#pragma once

#include <torch/types.h>

#include <cstdint>
#include <optional>

#include "kinetok/export.h"

/// A camera is 11 values: a camera-to-world quaternion, a position, and fx / width, fy / height, cx / width and
/// cy / height. It looks along its own -z, with x to the right and y up. Everything here is differentiable.
namespace kinetok::scene {

struct NormalizeOptions {
  torch::Tensor reference;  ///< [..., 1, 4, 4], world to new space; by default the first camera's space
  torch::Tensor extent;  ///< [..., 1, 1], in world units; by default the farthest camera's distance from the new origin
  std::optional<int64_t> frames;  ///< only the first N cameras count towards the default `extent`
};

struct NormalizedCameras {
  torch::Tensor cameras;  ///< [..., N, 11]
  /// Pass `reference` and `extent` as `NormalizeOptions` to put other cameras in the same space.
  torch::Tensor reference;
  torch::Tensor extent;
  torch::Tensor scale;  ///< `extent` + 0.01, which positions were divided by; multiply by it for world units
};

/// Moves `cameras` [..., N, 11], paths of N cameras, into the reference space of `options`, and scales them down.
KINETOK_EXPORT NormalizedCameras normalize_cameras(const torch::Tensor& cameras, const NormalizeOptions& options = {});

/// Both tensors are [..., height, width, 3], in world space. Directions have unit length.
struct Rays {
  torch::Tensor origins;
  torch::Tensor directions;
};

/// The rays of `cameras` [..., 11] through each pixel's centre, in an image of `height` x `width` pixels. `uv_offset`
/// [..., height, width, 2] moves each ray right and down, in units of cx and cy.
KINETOK_EXPORT Rays create_rays(const torch::Tensor& cameras, int64_t height, int64_t width,
                                const torch::Tensor& uv_offset = {});

/// The rays of `create_rays` as [..., height, width, 6]: each ray's direction, then its point nearest to the origin.
KINETOK_EXPORT torch::Tensor create_ray_maps(const torch::Tensor& cameras, int64_t height, int64_t width);

/// Standard deviations of normal noise.
struct PoseNoise {
  double rotation = 0;  ///< added to each value of the quaternion, which is then normalised
  double position = 0;  ///< in the positions' units
  /// By default LibTorch's global generator. A CPU generator gives the same noise on any device.
  std::optional<at::Generator> generator;
};

/// Interpolates `fraction` [...] of the way between `from` and `to`, and adds `noise`. Both ends are poses [..., 7] (a
/// quaternion and a position) or cameras [..., 11].
KINETOK_EXPORT torch::Tensor sample_between(const torch::Tensor& from, const torch::Tensor& to,
                                            const torch::Tensor& fraction, const PoseNoise& noise = {});

/// Samples the paths `cameras` [..., N, 11] at `times` [M] or [..., M], and adds `noise`. Returns [..., M, 11]. The
/// first camera is at time 0 and the last at time 1.
KINETOK_EXPORT torch::Tensor sample_path(const torch::Tensor& cameras, const torch::Tensor& times,
                                         const PoseNoise& noise = {});

}  // namespace kinetok::scene
