#include "nn/engine.h"

#include <torch/utils.h>

#include <numeric>

#include "nn/device.h"
#include "nn/operations.h"
#include "nn/search.h"
#include "nn/tensors.h"
#include "runtime/pipeline.h"

namespace kinetok::nn {
namespace {

/// Frames in one batch, padding included. A longer clip is a batch by itself.
constexpr int64_t kBatchFrames = 1 << 17;

/// Sorts clips by length, and calls `work(indices)` for batches in which the first is the longest.
template <class Item, class Work>
void for_each_batch(const std::vector<const Item*>& clips, const Work& work) {
  std::vector<size_t> order(clips.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return clips[i]->rows(); });
  for (std::span<const size_t> rest = order; !rest.empty();) {
    const size_t count = std::clamp<size_t>(kBatchFrames / clips[rest.front()]->rows(), 1, rest.size());
    work(rest.first(count));
    rest = rest.subspan(count);
  }
}

class TorchEngine : public Engine {
 public:
  TorchEngine(const Model& model, torch::Device device) : network_(Network::of(model)), device_(device) {
    for (const Operation& operation : network_->encoder) encoder_.push_back(tensors_of(operation, device));
    for (const Operation& operation : network_->decoder) decoder_.push_back(tensors_of(operation, device));
    const std::vector<Level>& levels = network_->levels;
    if (std::ranges::all_of(levels, [](const Level& level) { return level.columns.empty(); })) {
      for (const Level& level : levels) codes_.push_back(view_of(level.codes).to(device));
    }
    if (!network_->info.has_statistics) return;
    mean_ = view_of(network_->mean, {network_->info.features}).to(device);
    scale_ = view_of(network_->scale, {network_->info.features}).to(device);
  }

  std::vector<Tokens> encode(const std::vector<const Array<float>*>& clips, const StreamOptions& options) override {
    const int64_t stride = network_->info.stride;
    const int64_t levels = network_->level_count(options.levels);
    std::vector<Tokens> results(clips.size());
    for_each_batch(clips, [&](std::span<const size_t> batch) {
      std::vector<int64_t> lengths;
      for (const size_t i : batch) lengths.push_back((clips[i]->rows() + stride - 1) / stride * stride);
      torch::Tensor frames = staging({std::ssize(batch), lengths.front(), network_->info.features}, torch::kFloat);
      for (size_t row = 0; row < batch.size(); ++row) {
        const Array<float>& clip = *clips[batch[row]];
        float* out = std::ranges::copy(clip.values(), frames[std::ssize(batch.first(row))].data_ptr<float>()).out;
        for (int64_t t = clip.rows(); t < lengths[row]; ++t)
          out = std::ranges::copy(clip.row(clip.rows() - 1), out).out;
      }
      frames = frames.to(device_, /*non_blocking=*/true);
      if (mean_.defined() && !options.normalized) frames = (frames - mean_) / scale_;
      const torch::Tensor ids =
          quantize(run_operations(network_->encoder, encoder_, frames, lengths).flatten(0, 1), levels, options);
      split_rows(ids.view({std::ssize(batch), -1, levels}), batch, lengths, results);
    });
    return results;
  }

  std::vector<Array<float>> decode(const std::vector<const Tokens*>& clips, const StreamOptions& options) override {
    std::vector<Array<float>> results(clips.size());
    for_each_batch(clips, [&](std::span<const size_t> batch) {
      std::vector<int64_t> lengths;
      for (const size_t i : batch) lengths.push_back(clips[i]->rows());
      const Quantizer& quantizer = network_->quantizer;
      const torch::Tensor latents = staging({std::ssize(batch), lengths.front(), quantizer.width}, torch::kFloat);
      for (int64_t row = 0; row < std::ssize(batch); ++row) {
        const Tokens& tokens = *clips[batch[row]];
        quantizer.decode(tokens.data(), tokens.rows(), tokens.row_size(), latents[row].data_ptr<float>());
      }
      torch::Tensor frames =
          run_operations(network_->decoder, decoder_, latents.to(device_, /*non_blocking=*/true), lengths);
      if (mean_.defined() && !options.normalized) frames = frames * scale_ + mean_;
      split_rows(frames, batch, lengths, results);
    });
    return results;
  }

 private:
  /// Full-width codebooks are searched on the device. Narrow levels and beams are many small steps, and stay on the
  /// CPU.
  torch::Tensor quantize(torch::Tensor residual, int64_t levels, const StreamOptions& options) const {
    if (codes_.empty() || options.beam > 1) {
      residual = residual.contiguous().cpu();
      const torch::Tensor ids = torch::empty({residual.size(0), levels}, torch::kInt);
      ThreadPool(options.threads).run(residual.size(0), kRowsPerTask, [&](int64_t begin, int64_t end) {
        network_->quantizer.search(residual.data_ptr<float>() + begin * residual.size(1), end - begin, levels,
                                   options.beam, ids.data_ptr<int32_t>() + begin * levels);
      });
      return ids;
    }
    std::vector<torch::Tensor> ids;
    for (int64_t level = 0; level < levels; ++level) {
      ids.push_back(nearest_codes(residual, codes_[level]));
      residual = residual - codes_[level].index_select(0, ids.back());
    }
    return torch::stack(ids, 1).to(torch::kInt);
  }

  torch::Tensor staging(const Shape& shape, torch::ScalarType type) const {
    return torch::zeros(shape, torch::dtype(type).pinned_memory(device_.is_cuda()));
  }

  template <class T>
  static void split_rows(const torch::Tensor& rows, std::span<const size_t> batch, const std::vector<int64_t>& lengths,
                         std::vector<Array<T>>& results) {
    const torch::Tensor host = rows.contiguous().cpu();
    const int64_t width = host.size(2);
    const T* values = host.const_data_ptr<T>();
    for (size_t row = 0; row < batch.size(); ++row, values += host.size(1) * width) {
      results[batch[row]] = {{lengths[row], width}, {values, values + lengths[row] * width}};
    }
  }

  std::shared_ptr<const Network> network_;
  torch::Device device_;
  std::vector<OperationTensors> encoder_;
  std::vector<OperationTensors> decoder_;
  std::vector<torch::Tensor> codes_;
  torch::Tensor mean_;
  torch::Tensor scale_;
};

}  // namespace

std::unique_ptr<Engine> make_torch_engine(const Model& model, const std::string& device) {
  return std::make_unique<TorchEngine>(model, choose_device(device, 0));
}

}  // namespace kinetok::nn
