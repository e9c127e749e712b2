#include "kinetok/masks/strings.h"

#include "tasks/mask/batches.h"

namespace kinetok::masks {

std::string mask_to_string(MaskTokenizer& model, const torch::Tensor& mask, const std::optional<Box>& box) {
  if (mask.dim() != 2) fail("mask_to_string: expected shape [height, width], found ", shape_text(mask.sizes().vec()));
  const int64_t height = mask.size(0);
  const int64_t width = mask.size(1);
  check_image_size(height, width);
  const torch::Tensor shares = mask.detach().to(torch::kCPU, torch::kFloat);
  if (!((shares >= 0) & (shares <= 1)).all().item<bool>()) fail("mask_to_string: expected values from 0 to 1");
  const torch::Tensor levels = (shares * 255).round().to(torch::kByte).contiguous();
  const auto* bytes = levels.const_data_ptr<uint8_t>();
  const InstanceMap map({.height = height, .width = width, .bytes = {bytes, bytes + levels.numel()}},
                        {.meaning = "soft"});

  Sample sample{.box = box.value_or(box_of(map.objects().at(InstanceMap::kSoft), height, width))};
  sample.grid = grid_of(map.window(InstanceMap::kSoft, pixels_of(sample.box, height, width)));
  return encode_samples(model, {&sample, 1}).front();
}

std::vector<MaskObject> string_to_masks(MaskTokenizer& model, std::string_view text, int64_t height, int64_t width) {
  check_image_size(height, width);
  std::vector<MaskObject> objects;
  for (const TokenObject& tokens : parse_token_text(text)) {
    const auto [label, box, mask] = decode_object(model, tokens, height, width);
    objects.push_back({label, {box.top, box.left, box.bottom, box.right}});
    if (!mask) continue;
    Array<uint8_t> image = window_of(*mask, {0, 0, height, width});
    objects.back().mask = torch::from_blob(image.data(), image.shape(), torch::kByte) > 0;
  }
  return objects;
}

}  // namespace kinetok::masks
