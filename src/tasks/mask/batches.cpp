#include "tasks/mask/batches.h"

#include <torch/utils.h>

namespace kinetok::masks {
namespace {

torch::Device device_of(const MaskTokenizer& model) { return model->parameters().front().device(); }

}  // namespace

torch::Tensor stacked_grids(std::span<const Sample> samples) {
  torch::Tensor grids = torch::empty({std::ssize(samples), kGridSide, kGridSide});
  auto* out = grids.data_ptr<float>();
  for (const Sample& sample : samples) out = std::copy_n(sample.grid.data(), kGridPixels, out);
  return grids;
}

std::vector<std::string> encode_samples(MaskTokenizer& model, std::span<const Sample> samples) {
  const torch::NoGradGuard no_grad;
  const torch::Tensor ids =
      model->encode(stacked_grids(samples).to(device_of(model))).to(torch::kCPU, torch::kInt).contiguous();
  const auto* codes = ids.const_data_ptr<int32_t>();
  std::vector<std::string> strings;
  for (const Sample& sample : samples) {
    strings.push_back(token_text({locations_of(sample.box), {codes, codes + kSegmentTokens}}));
    codes += kSegmentTokens;
  }
  return strings;
}

RoundTrip round_trip(MaskTokenizer& model, const torch::Tensor& grids) {
  const torch::NoGradGuard no_grad;
  const torch::Tensor ids = model->encode(grids.to(device_of(model)));
  const torch::Tensor scores = model->decode(ids).cpu().contiguous();
  const torch::Tensor codes = ids.cpu().contiguous();
  RoundTrip result{.codes = {codes.const_data_ptr<int64_t>(), codes.const_data_ptr<int64_t>() + codes.numel()}};
  for (int64_t start = 0; start < grids.numel(); start += kGridPixels) {
    result.iou.push_back(intersection_over_union({grids.const_data_ptr<float>() + start, kGridPixels},
                                                 {scores.const_data_ptr<float>() + start, kGridPixels}));
  }
  return result;
}

PlacedObject decode_object(MaskTokenizer& model, const TokenObject& object, int64_t height, int64_t width) {
  return in_file(object.place, [&] {
    PlacedObject placed{object.label, pixels_of(box_at(object.box), height, width)};
    if (object.codes.empty()) return placed;
    if (const int64_t codes = model->options().codebook.codebook_size; std::ranges::max(object.codes) >= codes) {
      fail("it has the code ", std::ranges::max(object.codes), ", and the model has only ", codes, " codes");
    }
    const torch::NoGradGuard no_grad;
    const torch::Tensor ids = torch::tensor(object.codes).to(device_of(model), torch::kLong).unsqueeze(0);
    const torch::Tensor scores = model->decode(ids).cpu().contiguous();
    const auto* values = scores.const_data_ptr<float>();
    placed.mask = pasted({{kGridSide, kGridSide}, {values, values + kGridPixels}}, placed.box, height, width);
    return placed;
  });
}

}  // namespace kinetok::masks
