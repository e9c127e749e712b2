#pragma once

#include "kinetok/masks/tokenizer.h"
#include "tasks/mask/batches.h"
#include "tasks/mask/page.h"

namespace kinetok::masks {

/// Adds the mask at `index` of a round trip to `page`.
inline void add_to_page(MaskPage& page, std::string_view name, std::span<const float> grid, const RoundTrip& trip,
                        size_t index) {
  const size_t codes = trip.codes.size() / trip.iou.size();
  page.add(name, grid, std::span(trip.codes).subspan(index * codes, codes), trip.iou[index]);
}

inline Json page_contents(const MaskPage& page, MaskTokenizer& model) {
  const torch::NoGradGuard no_grad;
  return page.contents([&](std::span<const int64_t> codes) {
    const torch::Tensor ids = torch::tensor(at::IntArrayRef(codes.data(), codes.size()), torch::kLong).unsqueeze(0);
    const torch::Tensor scores = model->decode(ids.to(model->parameters().front().device())).cpu().contiguous();
    return std::vector(scores.const_data_ptr<float>(), scores.const_data_ptr<float>() + scores.numel());
  });
}

}  // namespace kinetok::masks
