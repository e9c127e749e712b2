#include "nn/engine.h"

#include <torch/utils.h>

#include <numeric>

#include "nn/device.h"
#include "nn/device_quantizer.h"
#include "nn/operations.h"
#include "nn/tensors.h"
#include "runtime/path_decoder.h"
#include "runtime/path_encoder.h"
#include "runtime/quantizer_stream.h"

namespace kinetok::nn {
namespace {

/// The memory budget for one batch's activations, padding included. A longer clip is a batch by itself.
constexpr double kBatchBytes = 1 << 30;

/// The number of input rows of `channels` values that fit in one batch.
int64_t batch_rows(std::span<const Operation> operations, int64_t channels) {
  double frames = 1;
  double values = 0;
  for (const Operation& operation : operations) {
    const auto* conv = std::get_if<Convolution>(&operation);
    const double rows = frames / static_cast<double>(stride_of(operation));
    values += static_cast<double>(channels) * (frames + (conv != nullptr ? rows * static_cast<double>(conv->taps) : 0));
    frames = rows * static_cast<double>(upsample_of(operation));
    channels = outputs_of(operation, channels);
  }
  return static_cast<int64_t>(kBatchBytes / sizeof(float) / (values + frames * static_cast<double>(channels)));
}

/// Sorts clips by length, and calls `work(indices)` for batches in which the first is the longest.
template <class Item, class Work>
void for_each_batch(const std::vector<const Item*>& clips, int64_t most_rows, const Work& work) {
  std::vector<size_t> order(clips.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return clips[i]->rows(); });
  for (std::span<const size_t> rest = order; !rest.empty();) {
    const size_t count = std::clamp<size_t>(most_rows / clips[rest.front()]->rows(), 1, rest.size());
    work(rest.first(count));
    rest = rest.subspan(count);
  }
}

class TorchEngine : public Engine {
 public:
  TorchEngine(const Model& model, torch::Device device)
      : network_(Network::impl(model)), device_(device), quantizer_(network_->levels, network_->latent_width, device) {
    for (const Operation& operation : network_->encoder) encoder_.push_back(tensors_of(operation, device));
    for (const Operation& operation : network_->decoder) decoder_.push_back(tensors_of(operation, device));
    if (!network_->info.has_statistics) return;
    mean_ = view_of(network_->mean, {network_->info.features}).to(device);
    scale_ = view_of(network_->scale, {network_->info.features}).to(device);
  }

  std::vector<Tokens> encode(const std::vector<const Array<float>*>& clips, const StreamOptions& options) override {
    const int64_t stride = network_->info.stride;
    const int64_t columns = network_->level_count(options.levels);
    const int64_t levels = searched_levels(*network_, columns);
    std::vector<Tokens> results(clips.size());
    for_each_batch(clips, batch_rows(network_->encoder, network_->info.features), [&](std::span<const size_t> batch) {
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
      const torch::Tensor latents = run_operations(network_->encoder, encoder_, frames, lengths);
      split_rows(quantize(latents, lengths, levels, options), batch, lengths, results);
    });
    for (size_t i = 0; i < clips.size(); ++i)
      results[i] = with_path(*network_, *clips[i], std::move(results[i]), columns, options.normalized);
    return results;
  }

  std::vector<Array<float>> decode(const std::vector<const Tokens*>& clips, const StreamOptions& options) override {
    std::vector<Array<float>> results(clips.size());
    for_each_batch(clips, batch_rows(network_->decoder, network_->latent_width), [&](std::span<const size_t> batch) {
      std::vector<int64_t> lengths;
      for (const size_t i : batch) lengths.push_back(clips[i]->rows());
      const Quantizer& quantizer = network_->quantizer;
      const torch::Tensor latents = staging({std::ssize(batch), lengths.front(), quantizer.width}, torch::kFloat);
      ThreadPool own_thread(1);
      for (int64_t row = 0; row < std::ssize(batch); ++row) {
        const Tokens tokens = body_tokens(*network_, *clips[batch[row]]);
        QuantizerStream(quantizer, tokens.row_size())
            .decode(tokens.data(), tokens.rows(), own_thread, latents[row].data_ptr<float>());
      }
      torch::Tensor frames =
          run_operations(network_->decoder, decoder_, latents.to(device_, /*non_blocking=*/true), lengths);
      if (mean_.defined() && !options.normalized) frames = frames * scale_ + mean_;
      split_rows(frames, batch, lengths, results);
    });
    for (size_t i = 0; i < clips.size(); ++i)
      steer_along_path(*network_, *clips[i], options.normalized, results[i].values());
    return results;
  }

 private:
  /// Latents [clips, steps, width] to ids [clips, steps, levels]. Levels that predict go step by step, on the CPU.
  torch::Tensor quantize(const torch::Tensor& latents, const std::vector<int64_t>& lengths, int64_t levels,
                         const StreamOptions& options) {
    if (!network_->quantizer.predicts_within(levels))
      return quantizer_.search(latents.flatten(0, 1), levels, options.beam)
          .to(torch::kInt)
          .view({latents.size(0), -1, levels});
    const torch::Tensor host = latents.contiguous().cpu();
    torch::Tensor ids = torch::zeros({host.size(0), host.size(1), levels}, torch::kInt);
    ThreadPool(options.threads).run(host.size(0), 1, [&](int64_t row, int64_t /*end*/) {
      ThreadPool own_thread(1);
      QuantizerStream(network_->quantizer, levels, options.beam)
          .encode(host.data_ptr<float>() + row * host.stride(0), lengths[row], own_thread,
                  ids.data_ptr<int32_t>() + row * ids.stride(0));
    });
    return ids;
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
  DeviceQuantizer quantizer_;
  std::vector<OperationTensors> encoder_;
  std::vector<OperationTensors> decoder_;
  torch::Tensor mean_;
  torch::Tensor scale_;
};

}  // namespace

std::unique_ptr<Engine> make_torch_engine(const Model& model, const std::string& device) {
  const torch::Device chosen = choose_device(device);
  // Jumps are found and applied frame by frame, and the network around them is one small product.
  if (Network::impl(model)->jumps) return make_cpu_engine(model);
  return std::make_unique<TorchEngine>(model, chosen);
}

}  // namespace kinetok::nn
