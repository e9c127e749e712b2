#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "kinetok/base/array.h"
#include "kinetok/export.h"

/// A Gaussian of degree d (0 to 3) is 11 + 3 (d + 1)^2 values: a position (3), an opacity from 0 to 1, lengths (3), a
/// quaternion (4), and red, green and blue for each spherical-harmonic coefficient in turn.
namespace kinetok::scene {

struct SplatOptions {
  double opacity_threshold = 0;  ///< Gaussians with a lower opacity are left out
  double scale = 1;              ///< multiplies positions and lengths; `NormalizedCameras::scale` restores world units
};

/// Writes `gaussians` [N, width] to `path`, as the binary PLY that splat viewers read. Returns the number written.
KINETOK_EXPORT int64_t write_splats(const std::filesystem::path& path, std::span<const float> gaussians, int64_t width,
                                    const SplatOptions& options = {});

/// Reads the PLY file at `path` as Gaussians [N, width].
KINETOK_EXPORT Array<float> read_splats(const std::filesystem::path& path);

}  // namespace kinetok::scene
