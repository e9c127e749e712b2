#include "graph/graph.h"

#include "base/limits.h"
#include "graph/operation_json.h"

namespace kinetok {
namespace {

/// The product of `factor` over operations whose `other` factor must be 1.
int64_t rate_change(std::span<const Operation> operations, int64_t (*factor)(const Operation&),
                    int64_t (*other)(const Operation&)) {
  int64_t product = 1;
  for (const Operation& operation : operations) {
    product *= factor(operation);
    if (product > kLongestReach || other(operation) != 1)
      fail("only an encoder strides and only a decoder upsamples, by at most ", kLongestReach);
  }
  return product;
}

void measure_timing(Graph& graph) {
  ModelInfo& info = graph.info;
  for (const int64_t steps : {int64_t{1}, int64_t{2}, kLongestReach}) {
    if (frames_out(graph.encoder, steps * info.stride, true) != steps ||
        frames_out(graph.decoder, steps, true) != steps * info.stride) {
      fail("the model's padding does not keep the length of a clip");
    }
  }
  // The delay repeats from step to step, so the latency is the longest delay among the first step's frames.
  for (int64_t frame = 0, entered = 1; frame < info.stride; ++frame) {
    while (frames_out(graph.decoder, frames_out(graph.encoder, entered, false), false) <= frame) {
      if (++entered - frame > kLongestReach) fail("the model looks more than ", kLongestReach, " frames ahead");
    }
    info.latency_frames = std::max(info.latency_frames, entered - 1 - frame);
  }
  while (frames_out(graph.decoder, graph.opening_steps, false) == 0) ++graph.opening_steps;
  graph.opening_frames = frames_out(graph.decoder, graph.opening_steps, false);
  if (graph.path && graph.opening_frames > info.stride) fail("a model with a path cannot decode ahead of its tokens");
  info.encoder_warm_up_frames = warm_up_outputs(graph.encoder) * info.stride;
  info.decoder_warm_up_frames = warm_up_outputs(graph.decoder);
  info.predicts = any_level_predicts(graph.levels);
}

Graph read_description(const ModelFile& file) {
  const Json& description = file.description;
  if (description.at("task") != "codec")
    fail("expected a motion tokenizer, found a model for ", json_text(description["task"]));
  TensorSource tensors(file);
  Graph graph;
  ModelInfo& info = graph.info;
  description.at("arch").get_to(info.arch);
  info.features = json_integer(description, "features", 1, limits::kClipValues);
  info.has_statistics = file.tensors.contains(kMeanTensor);
  if (info.has_statistics) {
    const auto mean = tensors.take(kMeanTensor, {info.features}).values();
    const auto scale = tensors.take(kScaleTensor, {info.features}).values();
    if (std::ranges::min(scale) <= 0) fail("tensor ", quote(kScaleTensor), " must be positive");
    graph.mean.assign(mean.begin(), mean.end());
    graph.scale.assign(scale.begin(), scale.end());
  }
  int64_t width = info.features;
  graph.encoder = read_operations(description["encoder"], width, tensors);
  info.stride = graph.stride();
  graph.latent_width = width;
  graph.levels = read_levels(tensors, width);
  for (const Level& level : graph.levels) info.codes.push_back(level.size());
  graph.jumps = read_jumps(description, info.features, info.stride, graph.levels);
  if (graph.jumps) info.codes.front() = graph.jumps->codes;
  graph.path = read_path(tensors, info.features, std::ssize(graph.levels));
  for (size_t level = 0; graph.path && level < graph.path->columns.size(); ++level)
    info.codes.insert(info.codes.begin() + graph.path->columns[level], graph.path->codes[level].rows());
  graph.decoder = read_operations(description["decoder"], width, tensors);
  if (rate_change(graph.decoder, upsample_of, stride_of) != info.stride || width != info.features) {
    fail("the decoder does not give back the encoder's ", info.features, " features and stride of ", info.stride);
  }
  measure_timing(graph);
  if (graph.jumps &&
      (graph.opening_steps > 1 || graph.opening_frames != info.stride || info.latency_frames >= info.stride))
    fail("a model with jumps must take each step by itself");
  if (file.tensors.contains(kCorrectionTensor)) graph.correction_basis = tensors.take(kCorrectionTensor, {2, -1, -1});
  info.hash = tensors.hash();
  return graph;
}

}  // namespace

int64_t Graph::stride() const { return rate_change(encoder, stride_of, upsample_of); }

std::vector<float> Graph::usual_frame() const {
  std::vector<float> frame = mean;
  frame.resize(info.features);
  return frame;
}

double Graph::bits_per_step(int64_t columns) const {
  double bits = 0;
  for (int64_t column = 0; column < columns; ++column) bits += std::log2(info.codes[column]);
  return bits;
}

Graph read_graph(const ModelFile& file) {
  return reading_json("the model's description", [&] { return read_description(file); });
}

ModelFile describe_graph(const Graph& graph) {
  ModelFile file{{{"quantizer", levels_json(graph.levels)}}};
  write_operations(graph.encoder, graph.decoder, file);
  if (any_level_predicts(graph.levels)) file.version = std::max<int64_t>(file.version, 3);
  if (graph.path) write_path(*graph.path, file);
  if (graph.jumps) write_jumps(*graph.jumps, file);
  return file;
}

}  // namespace kinetok
