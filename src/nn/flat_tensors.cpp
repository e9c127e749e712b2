#include "nn/flat_tensors.h"

#include <c10/core/InferenceMode.h>
#include <torch/utils.h>

namespace kinetok::nn {

torch::Tensor FlatTensors::get(std::optional<torch::Device> device) {
  if (members_.empty()) return {};
  const std::lock_guard lock(mutex_);
  const torch::Device wanted = device.value_or(members_.front().device());
  const auto is_joined = [&](const torch::Tensor& member) { return member.is_alias_of(flat_); };
  if (flat_.defined() && flat_.device() == wanted && std::ranges::all_of(members_, is_joined)) return flat_;

  const c10::InferenceMode trainable(false);
  const torch::NoGradGuard no_grad;
  std::vector<torch::Tensor> parts;
  parts.reserve(members_.size());
  for (const torch::Tensor& member : members_) parts.push_back(member.reshape(-1).to(wanted));
  flat_ = torch::cat(parts);
  int64_t offset = 0;
  for (const torch::Tensor& member : members_) {
    member.set_data(flat_.narrow(0, offset, member.numel()).view(member.sizes()));
    offset += member.numel();
  }
  return flat_;
}

}  // namespace kinetok::nn
