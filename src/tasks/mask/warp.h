#pragma once

#include <cstdint>
#include <span>

namespace kinetok::masks {

/// How far training varies its masks.
struct WarpOptions {
  double mirror = 0;  // the share that is mirrored left to right
  double turn = 0;    // the share that takes any of the square's eight symmetries
  double shear = 0;   // the most along each axis, for half of the masks; below 1
  double bend = 0;    // the most by which one end of an axis is stretched and the other squeezed; below 1
  double cut = 0;     // the share that loses up to half of itself at one side, as at the edge of a photo
};

/// Writes a random variant of `grid` (0 to 255) to `out` (0 to 1), cropped to its own bounds as a real mask is.
/// The result depends on `seed` alone.
void warp_grid(std::span<const uint8_t> grid, const WarpOptions& options, uint64_t seed, std::span<float> out);

}  // namespace kinetok::masks
