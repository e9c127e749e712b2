#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kinetok/masks/tokenizer.h"

namespace kinetok::masks {

/// Four <loc> and sixteen <seg> tokens for `mask`, which is [height, width] with values from 0 to 1. `box` is top,
/// left, bottom and right as shares of the image; by default the mask's bounds.
std::string mask_to_string(MaskTokenizer& model, const torch::Tensor& mask,
                           const std::optional<std::array<float, 4>>& box = {});

struct MaskObject {
  std::string label;
  std::array<int64_t, 4> box{};  ///< top, left, bottom and right in pixels; the last two lie just outside
  torch::Tensor mask;            ///< [height, width], bool, on the CPU; undefined for a box alone
};

/// The objects in PaliGemma's output, for an image of this size.
std::vector<MaskObject> string_to_masks(MaskTokenizer& model, std::string_view text, int64_t height, int64_t width);

}  // namespace kinetok::masks
