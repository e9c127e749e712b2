#include <ATen/Parallel.h>

#include <numeric>

#include "base/random.h"
#include "masks/batches.h"
#include "masks/first_weights.h"
#include "masks/warp.h"
#include "masks/weights.h"
#include "train/mask_data.h"
#include "train/mask_report.h"
#include "train/tasks.h"
#include "train/tensors.h"

namespace kinetok::train {
namespace {

/// Scores of -1 and 1, which PaliGemma's decoder gives for sure pixels, are then 2% and 98%.
constexpr double kLogitsPerScore = 4;
/// Overlap is the aim. Cross-entropy keeps a gradient on pixels that are far wrong, where overlap has none.
constexpr double kCrossEntropyWeight = 0.25;
constexpr int64_t kMasksPerValidationBatch = 64;

masks::MaskTokenizerOptions mask_options(const Config& config) {
  const MaskConfig& mask = config.mask;
  if (config.code_dim > kSegmentCodes) {
    fail_usage("code_dim: expected at most ", kSegmentCodes, ", the number of <seg> tokens; found ", config.code_dim);
  }
  if (mask.encoder_widths.size() != 4)
    fail_usage("mask_encoder: expected 4 widths, found ", mask.encoder_widths.size());
  if (mask.decoder_widths.size() != 5)
    fail_usage("mask_decoder: expected 5 widths, found ", mask.decoder_widths.size());
  return {mask.encoder_widths,
          mask.decoder_widths,
          mask.block_width,
          mask.block_width,
          {.dim = config.output_emb_width,
           .codebook_size = config.code_dim,
           .kmeans_iters = config.kmeans_iters,
           .kmeans_samples = config.kmeans_samples,
           .decay = config.codebook_decay,
           .dead_code_ratio = config.dead_code_ratio}};
}

void take_mask_widths(const masks::MaskTokenizerOptions& source, Config& config) {
  if (source.decoder_widths.empty()) fail(config.resume_pth, ": the file has no decoder, so it cannot be trained");
  config.mask.encoder_widths = source.encoder_widths;
  config.mask.decoder_widths = source.decoder_widths;
  config.mask.block_width = source.encoder_block_width;
  config.output_emb_width = source.codebook.dim;
  config.code_dim = source.codebook.codebook_size;
}

class MaskTask : public Task {
 public:
  MaskTask(const Config& config, masks::MaskTokenizer model, MaskSet data, const dist::Group& group,
           torch::Device device)
      : config_(config), model_(std::move(model)), data_(std::move(data)), group_(group), device_(device) {
    model_->to(device);
  }

  std::shared_ptr<torch::nn::Module> model() const override { return model_.ptr(); }

  /// Masks are dealt to the ranks in turn. All that is random about one follows from its place in the run.
  StepBatch batch(const data::Position& position) override {
    const int64_t rows = config_.batch_size * config_.grad_accum;
    const int64_t count = std::ssize(data_.train) / masks::kGridPixels;
    const int64_t first = position.epoch * count + position.chunk;
    const auto options = torch::dtype(torch::kFloat).pinned_memory(device_.is_cuda());
    const torch::Tensor grids = torch::empty({rows, masks::kGridSide, masks::kGridSide}, options);
    const torch::Tensor lots = torch::empty({rows, kSegmentTokens}, options);
    auto* lot = lots.data_ptr<float>();
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t place = first + row * group_.size() + group_.rank();
      if (const int64_t epoch = place / count; epoch != std::exchange(order_epoch_, epoch)) {
        order_ = permutation(static_cast<uint32_t>(config_.seed + epoch), count);
      }
      const uint64_t seed = random_bits({static_cast<uint64_t>(config_.seed), static_cast<uint64_t>(place)});
      masks::warp_grid(std::span(data_.train).subspan(order_[place % count] * masks::kGridPixels, masks::kGridPixels),
                       config_.mask.warp, seed,
                       {grids.data_ptr<float>() + row * masks::kGridPixels, masks::kGridPixels});
      for (uint64_t token = 0; token < kSegmentTokens; ++token) *lot++ = random_unit({~seed, token});
    }
    const int64_t next = first + rows * group_.size();
    return {{grids, lots}, {next / count, next % count}};
  }

  std::vector<std::string> metric_names() const override {
    return {"soft_iou", "cross_entropy", "commitment", "perplexity_1"};
  }

  Loss loss(const std::vector<torch::Tensor>& tensors) override {
    const masks::MaskOutput output = model_(tensors[0], nn::BatchInfo{.lots = tensors[1]});
    const torch::Tensor logits = output.scores.flatten(1).to(torch::kFloat) * kLogitsPerScore;
    const torch::Tensor shares = tensors[0].flatten(1);
    const torch::Tensor inside = (shares >= 0.5).to(torch::kFloat);
    const torch::Tensor chances = logits.sigmoid();
    const torch::Tensor area = inside.sum(1);
    const torch::Tensor both = (chances * inside).sum(1);
    const torch::Tensor iou = (both / (chances.sum(1) + area - both + 1e-3)).mean();
    // A wrong pixel costs a thin mask more of its overlap, so it counts against the mask's area here too.
    const torch::Tensor entropy =
        (torch::binary_cross_entropy_with_logits(logits, shares, {}, {}, at::Reduction::None).sum(1) /
         area.clamp_min(masks::kGridPixels / 10))
            .mean();
    return {1 - iou + kCrossEntropyWeight * entropy + config_.commit * output.commitment,
            torch::full({}, shares.size(0), shares.options()),
            torch::cat({torch::stack({iou, entropy, output.commitment}).detach(),
                        nn::perplexity(output.ids.unsqueeze(-1), config_.code_dim)})};
  }

  std::map<std::string, double> validate(dist::Group& group) override {
    const torch::Tensor held_out = torch::from_blob(data_.val.data(), {std::ssize(data_.val)}, torch::kByte)
                                       .view({-1, masks::kGridSide, masks::kGridSide});
    const std::vector<torch::Tensor> batches = held_out.split(kMasksPerValidationBatch);
    double total = 0;
    for (size_t i = group.rank(); i < batches.size(); i += group.size()) {
      const std::vector<double> ious = masks::round_trip(model_, batches[i].to(torch::kFloat) / 255).iou;
      total = std::accumulate(ious.begin(), ious.end(), total);
    }
    const torch::Tensor sum = torch::full({1}, total, torch::device(device_).dtype(torch::kDouble));
    group.sum(sum);
    const double iou = sum.item<double>() / static_cast<double>(held_out.size(0));
    return {{"iou", iou}, {"iou_error", 1 - iou}};
  }

  std::string score_name() const override { return "iou_error"; }
  ModelFile describe() const override { return {{{"task", "mask"}, {"arch", "mask"}}}; }
  std::map<std::string, std::string> fingerprints() const override { return data_.fingerprints; }

  Json report_page(const fs::path& folder) const override {
    masks::MaskTokenizer best = masks::open_mask_tokenizer(folder);
    best->to(device_);
    MaskPage page(masks::kGridSide, config_.code_dim);
    const int64_t count = std::ssize(data_.val) / masks::kGridPixels;
    for (int64_t first = 0; first < count; first += kMasksPerValidationBatch) {
      Array<float> grids({std::min(kMasksPerValidationBatch, count - first), masks::kGridSide, masks::kGridSide});
      for (int64_t i = 0; i < grids.size(); ++i) grids.data()[i] = data_.val[first * masks::kGridPixels + i] / 255.0F;
      const masks::RoundTrip trip = masks::round_trip(best, view_of(grids));
      for (int64_t i = 0; i < grids.rows(); ++i)
        add_to_page(page, concat("held-out mask ", first + i + 1), grids.row(i), trip, i);
    }
    Json contents = page_contents(page, best);
    contents["notes"].push_back("The best checkpoint, on the held-out masks.");
    return contents;
  }

 private:
  Config config_;
  masks::MaskTokenizer model_;
  MaskSet data_;
  const dist::Group& group_;
  torch::Device device_;
  std::vector<int64_t> order_;  // of the masks in `order_epoch_`
  int64_t order_epoch_ = -1;
};

}  // namespace

std::unique_ptr<Task> make_mask_task(const TaskInputs& inputs) {
  Config& config = inputs.config;
  std::optional<ModelFile> start;
  if (!inputs.checkpoint && !config.resume_pth.empty()) {
    start = masks::read_mask_model(config.resume_pth);
    take_mask_widths(masks::options_of(*start), config);
    inputs.log.info(concat("widths as in ", config.resume_pth));
  }
  masks::MaskTokenizer model(mask_options(config));
  masks::draw_first_weights(*model);
  if (start) in_file(config.resume_pth, [&] { nn::load_state(*model, view_state(start->tensors, "")); });
  return std::make_unique<MaskTask>(config, model, read_mask_set(config, at::get_num_threads(), inputs.log.notes()),
                                    inputs.group, inputs.device);
}

}  // namespace kinetok::train
