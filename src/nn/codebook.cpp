#include "kinetok/nn/codebook.h"

#include <torch/utils.h>

#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "kernels/kernels.h"
#include "nn/search.h"

namespace kinetok::nn {
namespace {

/// At most this share of the codes is replaced in one step, which bounds what ranks must exchange.
constexpr int64_t kCodesPerReplacement = 16;

/// The rows of `drawn` with the highest priority, in that order.
torch::Tensor top_rows(const torch::Tensor& drawn, int64_t count) {
  return drawn.index_select(0, std::get<1>(drawn.select(1, -1).topk(std::min(count, drawn.size(0)))));
}

torch::Tensor merged(const torch::Tensor& earlier, const torch::Tensor& later, int64_t count) {
  return earlier.defined() ? top_rows(torch::cat({earlier, later}), count) : later;
}

std::vector<EuclideanCodebookImpl*> codebooks_in(torch::nn::Module& model) {
  std::vector<EuclideanCodebookImpl*> found;
  if (auto* own = model.as<EuclideanCodebookImpl>()) found.push_back(own);
  for (const auto& module : model.modules(/*include_self=*/false)) {
    if (auto* codebook = module->as<EuclideanCodebookImpl>()) found.push_back(codebook);
  }
  return found;
}

}  // namespace

EuclideanCodebookImpl::EuclideanCodebookImpl(const CodebookOptions& options) : options_(options) {
  if (options.dim < 1 || options.codebook_size < 1 || options.kmeans_samples < 1) {
    fail_usage("EuclideanCodebook: dim, codebook_size and kmeans_samples must be positive");
  }
  const torch::Tensor embed = torch::zeros({options.codebook_size, options.dim});
  const double bound = std::sqrt(6.0 / static_cast<double>(options.dim));
  const double placed = options.kmeans_init ? 0 : 1;
  if (!options.kmeans_init) embed.uniform_(-bound, bound);
  inited_ = register_buffer("inited", torch::full({1}, placed));
  cluster_size_ = register_buffer("cluster_size", torch::full({options.codebook_size}, placed));
  embed_ = register_buffer("embed", embed);
  embed_avg_ = register_buffer("embed_avg", embed.clone());
  births_ = torch::zeros({options.codebook_size}, torch::kLong);
}

bool EuclideanCodebookImpl::initialized() {
  if (!known_initialized_) known_initialized_ = inited_.item<float>() != 0;
  return known_initialized_;
}

void EuclideanCodebookImpl::load(torch::serialize::InputArchive& archive) {
  Module::load(archive);
  known_initialized_ = false;
}

void EuclideanCodebookImpl::require_initialized() {
  if (!initialized())
    fail("EuclideanCodebook: it is untrained; run forward in training mode and update_codebooks until codebooks_ready");
}

torch::Tensor EuclideanCodebookImpl::encode(const torch::Tensor& x) {
  require_initialized();
  if (x.dim() == 0 || x.size(-1) != options_.dim) {
    fail("EuclideanCodebook: expected shape [..., ", options_.dim, "], found ", shape_text(x.sizes().vec()));
  }
  return nearest_codes(x.detach().reshape({-1, options_.dim}).to(torch::kFloat), embed_.to(torch::kFloat))
      .view(x.sizes().slice(0, x.dim() - 1));
}

torch::Tensor EuclideanCodebookImpl::decode(const torch::Tensor& ids) {
  require_initialized();
  return torch::embedding(embed_, ids);
}

Quantized EuclideanCodebookImpl::forward(const torch::Tensor& x, const BatchInfo& info) {
  Quantized result{.values = x.detach(), .loss = torch::zeros({}, embed_.options())};
  if (is_training() && !initialized()) {
    result.ids = torch::zeros(x.sizes().slice(0, x.dim() - 1), x.options().dtype(torch::kLong));
  } else {
    result.ids = encode(x);
    result.values = decode(result.ids);
  }
  if (is_training()) gather(x.detach().reshape({-1, options_.dim}).to(torch::kFloat), result.ids.view(-1), info);
  return result;
}

int64_t EuclideanCodebookImpl::draw_count() {
  if (!initialized()) return options_.codebook_size * std::max<int64_t>(options_.kmeans_samples, 4);
  return options_.dead_code_ratio > 0 ? (options_.codebook_size + kCodesPerReplacement - 1) / kCodesPerReplacement : 0;
}

void EuclideanCodebookImpl::gather(const torch::Tensor& vectors, const torch::Tensor& ids, const BatchInfo& info) {
  const int64_t rows = vectors.size(0);
  const torch::Tensor weights =
      info.mask.defined() ? info.mask.reshape({rows}).to(torch::kFloat) : torch::ones({rows}, vectors.options());
  if (!sums_.defined()) {
    sums_ = torch::zeros(embed_.sizes(), vectors.options());
    counts_ = torch::zeros(cluster_size_.sizes(), vectors.options());
  }
  add_to_clusters(vectors, ids, weights, sums_, counts_);
  if (const int64_t count = draw_count(); count > 0) {
    const torch::Tensor draws =
        info.lots.defined() ? info.lots.reshape({rows}) : torch::rand({rows}, vectors.options());
    const auto [priority, index] = ((1 - draws) * weights).topk(std::min(count, rows));
    drawn_ = merged(drawn_, torch::cat({vectors.index_select(0, index), priority.unsqueeze(1)}, 1), count);
  }
}

/// Counts, sums, then one slot of drawn vectors for each rank. Summing it over ranks thus also gathers the draws, and
/// its size does not depend on what any rank has seen.
torch::Tensor EuclideanCodebookImpl::take_statistics(const dist::Group& group) {
  const auto options = embed_.options().dtype(torch::kFloat);
  const torch::Tensor slots = torch::zeros({group.size(), draw_count(), options_.dim + 1}, options);
  if (drawn_.defined()) slots[group.rank()].narrow(0, 0, drawn_.size(0)).copy_(drawn_);
  torch::Tensor statistics = sums_.defined()
                                 ? torch::cat({counts_, sums_.view(-1), slots.view(-1)})
                                 : torch::zeros({cluster_size_.numel() + embed_.numel() + slots.numel()}, options);
  counts_ = sums_ = drawn_ = torch::Tensor();
  return statistics;
}

void EuclideanCodebookImpl::collect_for_kmeans(const torch::Tensor& statistics, dist::Group& group) {
  const int64_t codes = options_.codebook_size;
  const torch::Tensor drawn = statistics.slice(0, codes + embed_.numel()).view({-1, options_.dim + 1});
  kmeans_pool_ = merged(kmeans_pool_, top_rows(drawn, draw_count()), draw_count());
  const auto pooled = kmeans_pool_.select(1, -1).count_nonzero().item<int64_t>();
  if (pooled < codes * options_.kmeans_samples) return;

  const Float32Guard float32;
  const Clusters clusters =
      kmeans(kmeans_pool_.slice(0, 0, pooled).slice(1, 0, -1).contiguous(), codes, options_.kmeans_iters);
  kmeans_pool_ = torch::Tensor();
  // The averages hold counts and sums for one step, not for the whole pool.
  cluster_size_.copy_(clusters.counts.clamp_min(1) * statistics.slice(0, 0, codes).sum() / pooled);
  embed_.copy_(clusters.means);
  group.broadcast(cluster_size_);  // ranks on unlike hardware could round differently
  group.broadcast(embed_);
  embed_avg_.copy_(embed_ * cluster_size_.unsqueeze(1));
  inited_.fill_(1);
  births_ = births_.to(embed_.device()) + 1;
}

/// The least used codes take the drawn vectors, with the count and the sum of a code in even use.
void EuclideanCodebookImpl::replace_dead_codes(const torch::Tensor& statistics, const torch::Tensor& even_use,
                                               const torch::Tensor& active) {
  const torch::Tensor drawn =
      top_rows(statistics.slice(0, options_.codebook_size + embed_.numel()).view({-1, options_.dim + 1}), draw_count());
  const auto [use, weakest] = cluster_size_.topk(draw_count(), 0, /*largest=*/false);
  const torch::Tensor replace = active & (use < even_use * options_.dead_code_ratio) & (drawn.select(1, -1) > 0);
  cluster_size_.index_copy_(0, weakest, torch::where(replace, even_use, use));
  embed_avg_.index_copy_(
      0, weakest,
      torch::where(replace.unsqueeze(1), drawn.slice(1, 0, -1) * even_use, embed_avg_.index_select(0, weakest)));
  births_ = births_.to(embed_.device()).scatter_add(0, weakest, replace.to(torch::kLong));
}

/// `move_codes` as plain loops. With many small codebooks, calling operators costs more than their work.
void EuclideanCodebookImpl::move_codes_on_cpu(const torch::Tensor& statistics) {
  const int64_t codes = options_.codebook_size;
  const std::span counts(statistics.const_data_ptr<float>(), codes);
  const std::span sizes(cluster_size_.data_ptr<float>(), codes);
  auto* sums = embed_avg_.data_ptr<float>();
  const double even_use = std::accumulate(counts.begin(), counts.end(), 0.0) / static_cast<double>(codes);
  if (even_use <= 0) return;
  const auto rate = static_cast<float>(1 - options_.decay);
  kernels::move_towards(counts.data(), codes, rate, sizes.data());
  kernels::move_towards(counts.data() + codes, embed_.numel(), rate, sums);
  if (std::ranges::min(sizes) < even_use * options_.dead_code_ratio)
    replace_dead_codes(statistics, torch::full({}, even_use, statistics.options()), torch::ones({}, torch::kBool));

  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  const double share = total / (total + static_cast<double>(codes) * options_.epsilon);
  auto* embed = embed_.data_ptr<float>();
  for (int64_t code = 0; code < codes; ++code) {
    kernels::divide(sums + code * options_.dim, options_.dim,
                    static_cast<float>((sizes[code] + options_.epsilon) * share), embed + code * options_.dim);
  }
}

void EuclideanCodebookImpl::move_codes(const torch::Tensor& statistics, const torch::Tensor& accept) {
  const int64_t codes = options_.codebook_size;
  if (takes_cpu_path(embed_) && embed_.scalar_type() == torch::kFloat && embed_.is_contiguous() &&
      embed_avg_.is_contiguous()) {
    if (*accept.const_data_ptr<bool>()) move_codes_on_cpu(statistics);
    return;
  }
  const torch::Tensor counts = statistics.slice(0, 0, codes);
  const torch::Tensor sums = statistics.slice(0, codes, codes + embed_.numel()).view_as(embed_);
  const torch::Tensor even_use = counts.mean();
  // A codebook that saw no vector has nothing to learn from. Scaling the step to nothing leaves every bit as it is.
  const torch::Tensor active = accept & (even_use > 0);
  const torch::Tensor rate = active * (1 - options_.decay);
  cluster_size_.lerp_(counts, rate);
  embed_avg_.lerp_(sums, rate);

  if (draw_count() > 0) replace_dead_codes(statistics, even_use, active);

  const torch::Tensor total = cluster_size_.sum();
  const torch::Tensor smoothed =
      (cluster_size_ + options_.epsilon) / (total + static_cast<double>(codes) * options_.epsilon) * total;
  torch::where_out(embed_, active, embed_avg_ / smoothed.unsqueeze(1), embed_);
}

void update_codebooks(torch::nn::Module& model, dist::Group& group, const torch::Tensor& accept) {
  const torch::NoGradGuard no_grad;
  std::vector<EuclideanCodebookImpl*> ready;
  std::vector<torch::Tensor> parts;
  std::vector<int64_t> sizes;
  const auto acceptable = [&](const torch::Tensor& statistics) {
    const torch::Tensor finite = statistics.sum().isfinite();
    return accept.defined() ? finite & accept : finite;
  };
  // Which codebooks are initialised is the same on every rank, so these branches keep the collectives in step.
  for (EuclideanCodebookImpl* codebook : codebooks_in(model)) {
    const torch::Tensor statistics = codebook->take_statistics(group);
    if (codebook->initialized()) {
      ready.push_back(codebook);
      parts.push_back(statistics);
      sizes.push_back(statistics.numel());
      continue;
    }
    group.sum(statistics);
    if (acceptable(statistics).item<bool>()) codebook->collect_for_kmeans(statistics, group);
  }
  if (ready.empty()) return;
  const torch::Tensor statistics = torch::cat(parts);
  group.sum(statistics);
  const torch::Tensor accepted = acceptable(statistics);
  parts = statistics.nan_to_num_(0, 0, 0).split_with_sizes(sizes);
  for (size_t i = 0; i < ready.size(); ++i) ready[i]->move_codes(parts[i], accepted);
}

bool codebooks_ready(torch::nn::Module& model) {
  return std::ranges::all_of(codebooks_in(model),
                             [](EuclideanCodebookImpl* codebook) { return codebook->initialized(); });
}

}  // namespace kinetok::nn
