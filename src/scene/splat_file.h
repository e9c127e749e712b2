#pragma once

#include <functional>
#include <string_view>

#include "formats/npy.h"
#include "kinetok/scene/splats.h"

namespace kinetok::scene {

/// Hands the PLY file of [N, width] Gaussians to `write`, piece by piece. Returns how many it kept.
int64_t stream_splats(const Npy& gaussians, const SplatOptions& options,
                      const std::function<void(std::string_view)>& write);

/// `T` is float or double.
template <class T>
Array<T> parse_splats(std::string_view bytes);

/// Throws if no degree has rows of `width` values.
int64_t splat_degree(int64_t width);

}  // namespace kinetok::scene
