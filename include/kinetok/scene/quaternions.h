#pragma once

#include <torch/types.h>

#include <cstdint>

#include "kinetok/export.h"

/// Quaternions are [..., 4], real part first. Every function is differentiable and leaves its arguments unchanged.
namespace kinetok::scene {

/// `quaternions` of any nonzero length to rotation matrices [..., 3, 3].
KINETOK_EXPORT torch::Tensor quaternion_to_matrix(const torch::Tensor& quaternions);

/// Rotation `matrices` [..., 3, 3] to unit quaternions whose real part is not negative.
KINETOK_EXPORT torch::Tensor matrix_to_quaternion(const torch::Tensor& matrices);

/// Negates those `quaternions` whose real part is negative, which leaves their rotations unchanged.
KINETOK_EXPORT torch::Tensor standardize_quaternion(const torch::Tensor& quaternions);

struct SlerpOptions {
  int64_t spin = 0;           ///< extra full turns on the way; between equal rotations, about the rotation's own x axis
  bool shortest_path = true;  ///< interpolates to -`to` if that is nearer than `to`
};

/// Unit quaternions `fraction` [...] of the way between `from` and `to`, at constant angular speed. Shapes broadcast.
KINETOK_EXPORT torch::Tensor slerp(const torch::Tensor& from, const torch::Tensor& to, const torch::Tensor& fraction,
                                   const SlerpOptions& options = {});

}  // namespace kinetok::scene
