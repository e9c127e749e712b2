#pragma once

#include <span>
#include <vector>

namespace kinetok {

/// The squared Fréchet distance, as in FID, between Gaussians fitted to two sets of at least two vectors each.
double frechet_distance(std::span<const std::vector<double>> a, std::span<const std::vector<double>> b);

}  // namespace kinetok
