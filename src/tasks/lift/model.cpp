#include "tasks/lift/model.h"

#include <torch/utils.h>

#include "nn/tensors.h"

namespace kinetok::lift {
namespace {

/// Long clips are lifted in pieces, which bounds memory.
constexpr int64_t kFramesLiftedAtOnce = 2048;

/// Reads the network's size from its tensors. Whatever it then allocates, the file holds too.
nn::TemporalLifterOptions lifter_shape(const ModelFile& file, const LiftSettings& settings) {
  const Shape first = file.tensor("expand_conv.weight", {-1, -1, -1}).shape();
  const int64_t channels = first[0];
  const int64_t outputs = file.tensor("shrink.weight", {-1, channels, 1}).rows();
  if (first[1] % 2 != 0 || outputs % 3 != 0) {
    fail("expected 2 inputs for each keypoint and 3 outputs for each joint, found ", first[1], " and ", outputs);
  }
  nn::TemporalLifterOptions options{first[1] / 2, outputs / 3, channels, {first[2]}, settings.causal, 0};
  for (int layer = 0; file.tensors.contains(concat("layers_conv.", layer, ".weight")); layer += 2) {
    options.filter_widths.push_back(
        file.tensor(concat("layers_conv.", layer, ".weight"), {channels, channels, -1}).shape()[2]);
  }
  // VideoPose3D's --dense widens each filter to its dilated span, and nothing else in the file says so.
  const std::vector<int64_t>& widths = options.filter_widths;
  if (settings.foreign && widths.size() > 1 && widths[1] == widths[0] * (widths[0] - 1) + 1 && widths[0] > 1)
    fail("filters of widths ", quote(shape_text(widths)), " look like VideoPose3D's --dense, which is not supported");
  return options;
}

}  // namespace

Lifter Lifter::from(const ModelFile& file) {
  Lifter lifter{.settings = lift_settings(file.description)};
  const nn::TemporalLifterOptions shape = lifter_shape(file, lifter.settings);
  if (const auto& symmetry = lifter.settings.symmetry) {
    symmetry->keypoints.check(shape.keypoints);
    symmetry->joints.check(shape.joints);
  }
  lifter.network = nn::TemporalLifter(shape);
  nn::State state = nn::view_state(file.tensors, "");
  for (const auto& [name, tensor] : state) {
    if (!tensor.isfinite().all().item<bool>()) fail("tensor ", quote(name), " is not finite");
  }
  for (const auto& [name, tensor] : nn::state_of(*lifter.network)) {
    if (name.ends_with("num_batches_tracked")) state.try_emplace(name, tensor);  // PyTorch 0.4.0 had none
  }
  nn::load_state(*lifter.network, state);
  if (const int64_t width = 2 * shape.keypoints; file.tensors.contains(kWhiteningMatrix)) {
    const Whitening whitening{nn::view_of(file.tensor(kWhiteningMean, {width})),
                              nn::view_of(file.tensor(kWhiteningMatrix, {width, width}))};
    whitening.fold_into(*lifter.network);
  }
  lifter.network->eval();
  return lifter;
}

data::GeneratorOptions Lifter::generator_options() const {
  data::GeneratorOptions options{network->pad(), network->causal_shift()};
  if (const auto& sides = settings.symmetry)
    options.mirror = {sides->keypoints.left, sides->keypoints.right, sides->joints.left, sides->joints.right};
  return options;
}

torch::Tensor Lifter::lift(const torch::Tensor& inputs) const {
  const torch::NoGradGuard no_grad;
  const int64_t margin = 2 * network->pad();
  std::vector<torch::Tensor> pieces;
  for (int64_t start = 0; start + margin < inputs.size(1); start += kFramesLiftedAtOnce) {
    const torch::Tensor piece = inputs.slice(1, start, start + kFramesLiftedAtOnce + margin).to(device);
    pieces.push_back(network.ptr()->forward(whitening ? whitening->apply(piece) : piece).cpu());
  }
  const torch::Tensor poses = torch::cat(pieces, 1);
  if (poses.size(0) == 1 || !settings.symmetry) return poses[0];

  const auto& [left, right] = settings.symmetry->joints;
  const torch::Tensor partners = torch::arange(poses.size(2));
  for (size_t i = 0; i < left.size(); ++i)
    std::swap(partners.data_ptr<int64_t>()[left[i]], partners.data_ptr<int64_t>()[right[i]]);
  const torch::Tensor mirrored_back = poses[1].index_select(1, partners);
  mirrored_back.select(2, 0).neg_();
  return (poses[0] + mirrored_back) / 2;
}

data::Sequences lift_sequences(std::span<const LiftClip> clips) {
  data::Sequences sequences;
  for (const LiftClip& clip : clips) {
    for (const LiftView& view : clip.views) {
      sequences.inputs.push_back(nn::view_of(view.keypoints));
      sequences.targets.push_back(nn::view_of(view.poses));
    }
  }
  return sequences;
}

}  // namespace kinetok::lift
