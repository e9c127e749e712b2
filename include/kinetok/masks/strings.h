#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kinetok/export.h"
#include "kinetok/masks/tokenizer.h"

namespace kinetok::masks {

/// Encodes `mask` ([height, width], values from 0 to 1) with `model`, as four <loc> and sixteen <seg> tokens. `box` is
/// top, left, bottom and right as fractions of the image; by default the mask's bounding box.
KINETOK_EXPORT std::string mask_to_string(MaskTokenizer& model, const torch::Tensor& mask,
                                          const std::optional<std::array<float, 4>>& box = {});

struct MaskObject {
  std::string label;
  std::array<int64_t, 4> box{};  ///< top, left, bottom and right in pixels; bottom and right are exclusive
  torch::Tensor mask;            ///< [height, width], bool, on the CPU; undefined if the object has only a box
};

/// Decodes the objects in PaliGemma's output `text` with `model`, for an image of `height` x `width` pixels.
KINETOK_EXPORT std::vector<MaskObject> string_to_masks(MaskTokenizer& model, std::string_view text, int64_t height,
                                                       int64_t width);

}  // namespace kinetok::masks
