#include "graph/operation.h"

namespace kinetok {

int64_t stride_of(const Operation& operation) {
  const auto* conv = std::get_if<Convolution>(&operation);
  return conv != nullptr ? conv->stride : 1;
}

int64_t upsample_of(const Operation& operation) {
  return std::visit([](const auto& own) { return own.upsample; }, operation);
}

int64_t outputs_of(const Operation& operation, int64_t inputs) {
  return std::visit(Overloaded{[](const Convolution& conv) { return conv.weight.rows() / conv.upsample; },
                               [&](const Repeat& /*repeat*/) { return inputs; },
                               [&](const OverlapAdd& add) { return inputs / add.row_frames(); }},
                    operation);
}

int64_t residual_of(const Operation& operation) {
  const auto* conv = std::get_if<Convolution>(&operation);
  return conv != nullptr ? conv->residual : 0;
}

int64_t frames_out(std::span<const Operation> operations, int64_t frames, bool ended) {
  const Overloaded outputs{
      [&](const Convolution& conv) {
        return conv.rows_from(conv.pad_left + frames + (ended ? conv.pad_right : 0)) * conv.upsample;
      },
      [&](const Repeat& repeat) { return frames * repeat.upsample; },
      [&](const OverlapAdd& add) { return frames * add.upsample - (ended || frames == 0 ? 0 : add.overlap() / 2); }};
  for (const Operation& operation : operations) frames = std::visit(outputs, operation);
  return frames;
}

int64_t warm_up_outputs(std::span<const Operation> operations) {
  int64_t frames = 0;
  const Overloaded reached{
      [&](const Convolution& conv) { return (frames + conv.pad_left + conv.stride - 1) / conv.stride * conv.upsample; },
      [&](const Repeat& repeat) { return frames * repeat.upsample; },
      [&](const OverlapAdd& add) { return frames * add.upsample + add.overlap() / 2; }};
  for (const Operation& operation : operations) frames = std::visit(reached, operation);
  return frames;
}

}  // namespace kinetok
