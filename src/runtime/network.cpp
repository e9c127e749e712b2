#include "runtime/network.h"

#include <algorithm>
#include <cmath>

#include "base/limits.h"
#include "runtime/quantizer_reader.h"

namespace kinetok {
namespace {

constexpr int64_t kMostOperations = 1024;
constexpr int64_t kLongestReach = 4096;  // frames of padding, dilation or stride

Convolution read_convolution(const Json& json, int64_t inputs, TensorSource& tensors) {
  if (json.at("op") != "conv")
    fail("the model uses the operation ", quote(json_text(json["op"])), "; use a newer kinetok");
  const auto setting = [&](const char* key, int64_t usual) {
    return json.contains(key) ? json_integer(json, key, usual, kLongestReach) : usual;
  };
  Convolution conv{.name = json.at("name").get<std::string>(),
                   .inputs = inputs,
                   .dilation = setting("dilation", 1),
                   .stride = setting("stride", 1),
                   .pad_left = setting("pad_left", 0),
                   .pad_right = setting("pad_right", 0),
                   .upsample = setting("upsample", 1),
                   .negative_slope = json.value("negative_slope", 1.0F),
                   .residual = setting("residual", 0),
                   .mute_padding = json.value("mute_padding", false)};
  const Array<float>& weight = tensors.take(conv.name + ".weight", {-1, inputs, -1});
  const Array<float>& bias = tensors.take(conv.name + ".bias", {weight.rows()});
  conv.taps = weight.shape()[2];
  if (conv.stride > conv.span() || weight.rows() % conv.upsample != 0) {
    fail("operation ", quote(conv.name), " has a stride or upsampling that does not fit its weights");
  }
  conv.filter = kernels::pack_convolution(weight.data(), bias.data(), weight.rows(), inputs, conv.taps);
  return conv;
}

/// A block's frames must come out as soon as they go in, and as wide.
void check_block(std::span<const Convolution> operations) {
  const Convolution& last = operations.back();
  if (last.residual == 0) return;
  const auto keeps_time = [](const Convolution& conv) {
    return conv.stride == 1 && conv.upsample == 1 && conv.pad_right == 0 && conv.pad_left == conv.span() - 1;
  };
  if (last.residual > std::ssize(operations) || operations.last(last.residual).front().inputs != last.outputs() ||
      !std::ranges::all_of(operations.last(last.residual), keeps_time)) {
    fail("operation ", quote(last.name), " ends a residual block that is not causal, or that changes the shape");
  }
}

/// `factor` receives the product of that setting over the list.
std::vector<Convolution> read_operations(const Json& list, int64_t inputs, TensorSource& tensors,
                                         int64_t Convolution::* setting, int64_t& factor) {
  if (list.empty() || list.size() > kMostOperations)
    fail("expected 1 to ", kMostOperations, " operations, found ", list.size());
  std::vector<Convolution> operations;
  factor = 1;
  for (const Json& json : list) {
    const Convolution& conv = operations.emplace_back(read_convolution(json, inputs, tensors));
    check_block(operations);
    inputs = conv.outputs();
    factor *= conv.*setting;
    if (factor > kLongestReach || conv.stride * conv.upsample != conv.*setting) {
      fail("operation ", quote(conv.name), ": only an encoder strides and only a decoder upsamples, by at most ",
           kLongestReach);
    }
  }
  return operations;
}

/// The frames that leave `operations` when `frames` have entered, with or without the clip having ended.
int64_t frames_out(const std::vector<Convolution>& operations, int64_t frames, bool ended) {
  for (const Convolution& conv : operations) {
    frames = conv.rows_from(conv.pad_left + frames + (ended ? conv.pad_right : 0)) * conv.upsample;
  }
  return frames;
}

/// The leading outputs that depend on padding.
int64_t padded_outputs(const std::vector<Convolution>& operations) {
  int64_t frames = 0;
  for (const Convolution& conv : operations)
    frames = (frames + conv.pad_left + conv.stride - 1) / conv.stride * conv.upsample;
  return frames;
}

void measure_timing(Network& network) {
  ModelInfo& info = network.info;
  for (const int64_t steps : {int64_t{1}, int64_t{2}, kLongestReach}) {
    if (frames_out(network.encoder, steps * info.stride, true) != steps ||
        frames_out(network.decoder, steps, true) != steps * info.stride) {
      fail("the model's padding does not keep the length of a clip");
    }
  }
  int64_t entered = 1;
  while (frames_out(network.decoder, frames_out(network.encoder, entered, false), false) == 0) {
    if (++entered > kLongestReach) fail("the model looks more than ", kLongestReach, " frames ahead");
  }
  info.latency_frames = entered - 1;
  info.encoder_warm_up_frames = padded_outputs(network.encoder) * info.stride;
  info.decoder_warm_up_frames = padded_outputs(network.decoder);
}

Network read_network(const ModelFile& file) {
  const Json& description = file.description;
  if (description.at("task") != "codec")
    fail("expected a motion tokenizer, found a model for ", json_text(description["task"]));
  TensorSource tensors(file);
  Network network;
  ModelInfo& info = network.info;
  description.at("arch").get_to(info.arch);
  info.features = json_integer(description, "features", 1, limits::kClipValues);
  info.has_statistics = file.tensors.contains(kMeanTensor);
  if (info.has_statistics) {
    const auto mean = tensors.take(kMeanTensor, {info.features}).values();
    const auto scale = tensors.take(kScaleTensor, {info.features}).values();
    if (std::ranges::min(scale) <= 0) fail("tensor ", quote(kScaleTensor), " must be positive");
    network.mean.assign(mean.begin(), mean.end());
    network.scale.assign(scale.begin(), scale.end());
  }
  network.encoder = read_operations(description["encoder"], info.features, tensors, &Convolution::stride, info.stride);
  network.quantizer = read_quantizer(tensors, network.encoder.back().outputs(), info.codes);
  int64_t upsample = 1;
  network.decoder =
      read_operations(description["decoder"], network.quantizer.width, tensors, &Convolution::upsample, upsample);
  if (network.decoder.back().outputs() != info.features || upsample != info.stride) {
    fail("the decoder does not give back the encoder's ", info.features, " features and stride of ", info.stride);
  }
  measure_timing(network);
  if (file.tensors.contains(kCorrectionTensor)) network.correction_basis = tensors.take(kCorrectionTensor, {2, -1, -1});
  info.hash = tensors.hash();
  return network;
}

}  // namespace

Model Network::build(const ModelFile& file) {
  return Model(
      std::make_shared<const Network>(reading_json("the model's description", [&] { return read_network(file); })));
}

int64_t Network::level_count(int64_t requested) const {
  const int64_t levels = std::ssize(info.codes);
  if (requested < 0 || requested > levels) fail("asked for ", requested, " levels; the model has ", levels);
  return requested == 0 ? levels : requested;
}

void Network::check_tokens(std::span<const int32_t> tokens, int64_t level_count) const {
  if (tokens.size() % level_count != 0) fail("expected whole steps of ", level_count, " tokens, found ", tokens.size());
  for (int64_t step = 0, i = 0; i < std::ssize(tokens); ++step) {
    for (int64_t level = 0; level < level_count; ++level, ++i) {
      if (tokens[i] < 0 || tokens[i] >= info.codes[level]) {
        fail("step ", step, ", level ", level, ": expected a token from 0 to ", info.codes[level] - 1, ", found ",
             tokens[i]);
      }
    }
  }
}

Model Model::load(const std::filesystem::path& path, Weights weights) {
  const fs::path file = model_path(path);
  return in_file(file, [&] { return Network::build(exported(parse_model_file(MappedFile(file).bytes()), weights)); });
}

const ModelInfo& Model::info() const { return network_->info; }

}  // namespace kinetok
