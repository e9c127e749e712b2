#pragma once

#include <torch/types.h>

#include <cstdint>

/// Quaternions are [..., 4], real part first. Every function is differentiable and leaves its arguments as they are.
namespace kinetok::scene {

/// To [..., 3, 3]. The length of a quaternion does not matter.
torch::Tensor quaternion_to_matrix(const torch::Tensor& quaternions);

/// From rotation matrices, [..., 3, 3], to standard quaternions.
torch::Tensor matrix_to_quaternion(const torch::Tensor& matrices);

/// Of q and -q, the one whose real part is not negative.
torch::Tensor standardize_quaternion(const torch::Tensor& quaternions);

struct SlerpOptions {
  /// Extra full turns on the way. Between equal rotations they are about the rotation's own x axis.
  int64_t spin = 0;
  /// Heads for -`to` if that is nearer.
  bool shortest_path = true;
};

/// Unit quaternions `fraction` of the way, at constant angular speed. `fraction` is [...]; the three broadcast.
torch::Tensor slerp(const torch::Tensor& from, const torch::Tensor& to, const torch::Tensor& fraction,
                    const SlerpOptions& options = {});

}  // namespace kinetok::scene
