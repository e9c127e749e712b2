#include "kinetok/nn/ema_weights.h"

#include <torch/utils.h>

#include "base/fail.h"

namespace kinetok::nn {
namespace {

/// Checks every tensor before it changes any.
void copy_by_name(const State& from, const State& to) {
  for (const auto& [name, tensor] : to) {
    const auto found = from.find(name);
    if (found == from.end()) fail("tensor ", quote(name), " is missing");
    if (found->second.sizes() != tensor.sizes()) {
      fail("tensor ", quote(name), ": expected shape ", shape_text(tensor.sizes().vec()), ", found ",
           shape_text(found->second.sizes().vec()));
    }
  }
  const torch::NoGradGuard no_grad;
  for (const auto& [name, tensor] : to) tensor.copy_(from.at(name));
}

}  // namespace

State state_of(const torch::nn::Module& module) {
  State state;
  for (const auto& item : module.named_parameters()) state[item.key()] = item.value();
  for (const auto& item : module.named_buffers()) state[item.key()] = item.value();
  return state;
}

void load_state(torch::nn::Module& module, const State& state) { copy_by_name(state, state_of(module)); }

EmaWeights::EmaWeights(std::shared_ptr<torch::nn::Module> model, const EmaOptions& options)
    : model_(std::move(model)), options_(options), live_(state_of(*model_)) {
  std::erase_if(live_, [](const auto& item) { return !item.second.is_floating_point(); });
  for (const auto& item : model_->named_modules()) {
    const auto codebook = std::dynamic_pointer_cast<EuclideanCodebookImpl>(item.value());
    if (!codebook) continue;
    const std::string prefix = item.key().empty() ? "" : item.key() + ".";
    codebooks_.push_back({prefix, codebook, codebook->births_});
    for (const char* name : {"inited", "cluster_size", "embed_avg"}) live_.erase(prefix + name);
  }
  for (const auto& [name, tensor] : live_) {
    shadow_[name] = tensor.detach().to(options.device.value_or(tensor.device()), torch::kFloat, false, /*copy=*/true);
  }
}

void EmaWeights::update() {
  const torch::NoGradGuard no_grad;
  const auto count = static_cast<double>(updates_++);
  const double decay = options_.warm_up ? std::min(options_.decay, (1 + count) / (10 + count)) : options_.decay;
  std::vector<torch::Tensor> shadows;
  std::vector<torch::Tensor> targets;
  for (const auto& [name, shadow] : shadow_) {
    shadows.push_back(shadow);
    targets.push_back(live_[name].to(shadow.options()));
  }
  if (!shadows.empty()) at::_foreach_lerp_(shadows, targets, 1 - decay);
  for (Codes& codes : codebooks_) {
    torch::Tensor& shadow = shadow_[codes.prefix + "embed"];
    const torch::Tensor& births = codes.codebook->births_;
    if (births.is_same(codes.births)) continue;  // a codebook makes a new tensor whenever it may have placed codes
    const torch::Tensor placed_anew = (births != codes.births.to(births.device())).to(shadow.device());
    torch::where_out(shadow, placed_anew.unsqueeze(1), codes.codebook->codes().to(shadow.options()), shadow);
    codes.births = births;
  }
}

State EmaWeights::state() const {
  State state = state_of(*model_);
  for (auto& [name, tensor] : state) tensor = (shadow_.contains(name) ? shadow_.at(name) : tensor).detach().clone();
  for (const Codes& codes : codebooks_) {
    const torch::Tensor& embed = state[codes.prefix + "embed"];
    state[codes.prefix + "embed_avg"] = embed * state[codes.prefix + "cluster_size"].to(embed.device()).unsqueeze(1);
  }
  return state;
}

void EmaWeights::load(const State& state, int64_t updates) {
  copy_by_name(state, shadow_);
  updates_ = updates;
  for (Codes& codes : codebooks_) codes.births = codes.codebook->births_;
}

}  // namespace kinetok::nn
