#include "train/stack_builder.h"

#include <bit>

#include "base/limits.h"

namespace kinetok::train {
namespace {

/// One level, and how the runtime searches it. `codes` in the description is relative to the module.
struct MadeLevel {
  std::shared_ptr<nn::QuantizerImpl> module;
  Json description;
};

int64_t lfq_bits(const Config& config) {
  const auto codes = static_cast<uint64_t>(config.code_dim);
  if (codes < 2 || !std::has_single_bit(codes))
    fail_usage("quantizer lfq needs a power of 2 as code_dim, found ", codes);
  return std::countr_zero(codes);
}

MadeLevel make_ema_level(const Config& config, int64_t width) {
  nn::CodebookOptions options = codebook_options(config);
  options.dim = width;
  return {std::make_shared<nn::EmaQuantizerImpl>(options), {{"search", "nearest"}, {"codes", "_codebook.embed"}}};
}

MadeLevel make_dot_level(const Config& config, int64_t width) {
  return {std::make_shared<nn::DotProductQuantizerImpl>(config.code_dim, width, config.quantizer == "cosine"),
          {{"search", config.quantizer}, {"codes", "embedding.weight"}}};
}

MadeLevel make_lfq_level(const Config& config, int64_t /*width*/) {
  const int64_t bits = lfq_bits(config);
  Json digits = Json::array();
  for (int64_t bit = bits - 1; bit >= 0; --bit) {
    digits.push_back({{"thresholds", Json::array({0})}, {"values", {-1, 1}}, {"weight", 1 << bit}});
  }
  return {std::make_shared<nn::LookupFreeQuantizerImpl>(bits, config.lfq_entropy),
          {{"search", "thresholds"}, {"digits", digits}}};
}

MadeLevel make_fsq_level(const Config& config, int64_t /*width*/) {
  const auto module = std::make_shared<nn::FiniteScalarQuantizerImpl>(config.fsq_levels);
  Json digits = Json::array();
  int64_t weight = 1;
  for (const int64_t count : config.fsq_levels) {
    const int64_t index = std::ssize(digits);
    const torch::Tensor values = module->decode(torch::arange(count) * weight).select(1, index).contiguous();
    const auto* first = values.const_data_ptr<float>();
    digits.push_back(
        {{"thresholds", module->thresholds(index)}, {"values", std::vector(first, first + count)}, {"weight", weight}});
    weight *= count;
  }
  return {module, {{"search", "thresholds"}, {"digits", digits}}};
}

MadeLevel make_level(const Config& config, int64_t width) {
  const std::map<std::string, MadeLevel (*)(const Config&, int64_t)> registry{{"ema", make_ema_level},
                                                                              {"dot", make_dot_level},
                                                                              {"cosine", make_dot_level},
                                                                              {"lfq", make_lfq_level},
                                                                              {"fsq", make_fsq_level}};
  return registry.at(config.quantizer)(config, width);
}

}  // namespace

nn::CodebookOptions codebook_options(const Config& config) {
  return {.codebook_size = config.code_dim,
          .kmeans_iters = config.kmeans_iters,
          .kmeans_samples = config.kmeans_samples,
          .decay = config.codebook_decay,
          .dead_code_ratio = config.dead_code_ratio};
}

std::vector<int64_t> levels_by_part(const Config& config) {
  std::vector<int64_t> levels{config.depth};
  for (const auto& [pattern, count] : config.rig.parts)
    levels.push_back(count > 0 ? std::llround(count) : (config.depth + 3) / 4);
  return levels;
}

int64_t least_latent_width(const Config& config) {
  if (config.quantizer == "lfq") return lfq_bits(config);
  return config.quantizer == "fsq" ? std::ssize(config.fsq_levels) : 1;
}

torch::Tensor levels_to_keep(const torch::Tensor& lots, int64_t levels, double dropout) {
  if (dropout == 0) return {};
  return ((lots / dropout).clamp_max(1).pow(1.5) * levels).ceil().clamp_min(1);
}

nn::CodecOutput BuiltStack::forward(const torch::Tensor& latents, const nn::BatchInfo& info,
                                    const torch::Tensor& kept) const {
  const nn::Quantized quantized = module->forward(latents, info, kept);
  return {quantized.values, quantized.ids, quantized.loss, nn::perplexity(quantized.ids, codes, info.mask)};
}

BuiltStack build_stack(const Config& config, const std::vector<int64_t>& column_parts, torch::nn::Module& owner) {
  // The body's columns are dealt out to its groups in turn, which shares the variance out. Each part is one group.
  nn::ResidualStackOptions options{.gains = config.code_gains};
  for (const int64_t part : column_parts) {
    options.column_groups.push_back(part == 0 ? std::ssize(options.column_groups) % config.groups
                                              : config.groups + part - 1);
  }
  std::vector<int64_t> depths = levels_by_part(config);
  depths.insert(depths.begin(), config.groups - 1, config.depth);

  // Groups take turns in proportion, so that the first so many levels serve all of them.
  std::vector<std::tuple<double, int64_t, int64_t>> order;
  for (int64_t group = 0; group < std::ssize(depths); ++group) {
    for (int64_t index = 0; index < depths[group]; ++index) {
      order.emplace_back(static_cast<double>(index) / static_cast<double>(depths[group]), group, index);
    }
  }
  if (order.size() > limits::kLevels)
    fail_usage("depth, groups and parts make ", order.size(), " levels; the most is ", limits::kLevels);
  std::ranges::sort(order);

  Json levels = Json::array();
  for (const auto& [turn, group, index] : order) {
    int64_t width = std::ranges::count(options.column_groups, group);
    if (width == 0) fail_usage("groups is ", config.groups, ", which is more than the latent has values");
    if (!config.code_width.empty())
      width = std::min(width, config.code_width[std::min(index, std::ssize(config.code_width) - 1)]);
    MadeLevel level = make_level(config, width);
    const std::string name = concat("quantizer.layers.", levels.size());
    if (level.description.contains("codes"))
      level.description["codes"] = concat(name, ".quantizer.", level.description["codes"].get<std::string>());
    level.description.update({{"name", name}, {"group", group}, {"gains", config.code_gains}});
    levels.push_back(level.description);
    options.levels.push_back({level.module, group});
  }
  return {owner.register_module("quantizer", std::make_shared<nn::ResidualStackImpl>(options)),
          {{"type", "residual_stack"}, {"levels", levels}},
          std::ssize(order),
          options.levels.front().quantizer->size()};
}

}  // namespace kinetok::train
