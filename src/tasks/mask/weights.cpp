#include "tasks/mask/weights.h"

#include <torch/utils.h>

#include <cmath>

#include "files/model_paths.h"
#include "files/output_guard.h"
#include "kinetok/nn/ema_weights.h"
#include "parsers/npy.h"
#include "parsers/npz.h"
#include "parsers/paligemma.h"

namespace kinetok::masks {
namespace {

constexpr const char* kNpzCodes = "_vq_vae._embedding";
constexpr const char* kOwnCodes = "_vq_vae._codebook.embed";
constexpr const char* kOwnSums = "_vq_vae._codebook.embed_avg";
constexpr const char* kOwnCounts = "_vq_vae._codebook.cluster_size";
constexpr const char* kOwnReadyFlag = "_vq_vae._codebook.inited";
constexpr std::array<std::pair<const char*, const char*>, 3> kOwnAndNpzNames{
    {{kOwnCodes, kNpzCodes}, {kOwnSums, "_vq_vae._ema_w"}, {kOwnCounts, "_vq_vae._ema_cluster_size"}}};

ModelFile parse_mask_npz(std::string_view bytes) {
  const Npz archive(bytes);
  if (!archive.contains(kNpzCodes)) fail("expected a mask model, but there is no array ", quote(kNpzCodes));
  ModelFile file{{{"task", "mask"}, {"arch", "mask"}}};
  for (const std::string& key : archive.keys()) {
    if (key != kNpzCodes && !key.starts_with("encoder.") && !key.starts_with("decoder.")) continue;
    file.tensors[key] = in_file(key, [&] { return parse_npy(archive.read(key)).to_array<float>(); });
  }
  const Array<float> codes = file.tensor(kNpzCodes, {-1, -1});
  file.tensors.erase(kNpzCodes);
  // The file's running averages suit the batches that it was trained with. Here each code starts from one vector.
  file.tensors[kOwnCodes] = file.tensors[kOwnSums] = codes;
  file.tensors[kOwnCounts] = {{codes.rows()}, std::vector(codes.rows(), 1.0F)};
  file.tensors[kOwnReadyFlag] = {{1}, {1}};
  return file;
}

std::string mask_npz_bytes(const ModelFile& file) {
  ZipMembers arrays;
  for (const auto& [name, tensor] : file.tensors) {
    if (!name.starts_with("_vq_vae.")) arrays[name] = npy_bytes(tensor);
  }
  for (const auto& [own, theirs] : kOwnAndNpzNames) arrays[theirs] = npy_bytes(file.tensors.at(own));
  return npz_bytes(std::move(arrays));
}

/// Follows the channels through a model's layers.
class WidthReader {
 public:
  WidthReader(const ModelFile& file, std::string part, int64_t width)
      : file_(file), part_(std::move(part)), width_(width) {}

  /// Returns its outputs, which must be `outputs` unless that is -1.
  int64_t convolution(const std::string& layer, int64_t kernel, int64_t outputs = -1, bool transposed = false) {
    Shape shape{outputs, width_, kernel, kernel};
    if (transposed) std::swap(shape[0], shape[1]);
    width_ = file_.tensor(concat(part_, ".", layer, ".weight"), shape).shape()[transposed ? 1 : 0];
    file_.tensor(concat(part_, ".", layer, ".bias"), {width_});
    return width_;
  }

  /// Returns the width inside both.
  int64_t residual_blocks(int first) {
    const int64_t outer = width_;
    int64_t inner = -1;
    for (const int block : {first, first + 1}) {
      inner = convolution(concat(block, ".net.0"), 3, inner);
      convolution(concat(block, ".net.2"), 3, inner);
      convolution(concat(block, ".net.4"), 1, outer);
    }
    return inner;
  }

 private:
  const ModelFile& file_;
  std::string part_;
  int64_t width_;
};

}  // namespace

ModelFile read_mask_model(const fs::path& source, Weights weights) {
  const fs::path path = model_path(source);
  return in_file(path, [&] {
    const MappedFile mapped(path);
    const bool is_npz = extension_of(path) == ".npz" || is_zip(mapped.bytes());
    if (is_npz && weights != Weights::kBest) fail("it holds one set of weights; --weights is for a checkpoint");
    ModelFile file = is_npz ? parse_mask_npz(mapped.bytes()) : exported(parse_model_file(mapped.bytes()), weights);
    if (const Json task = file.description.value("task", Json()); task != "mask") {
      fail("expected a mask model, found one for the task ", json_text(task));
    }
    for (const auto& [name, tensor] : file.tensors) {
      if (!std::ranges::all_of(tensor.values(), [](float value) { return std::isfinite(value); })) {
        fail("tensor ", quote(name), " has values that are not finite");
      }
    }
    options_of(file);
    return file;
  });
}

MaskTokenizerOptions options_of(const ModelFile& file) {
  const Shape& codes = file.tensor(kOwnCodes, {-1, -1}).shape();
  if (codes[0] > kSegmentCodes) fail("the model has ", codes[0], " codes; there are ", kSegmentCodes, " <seg> tokens");
  file.tensor(kOwnSums, codes);
  file.tensor(kOwnCounts, {codes[0]});
  MaskTokenizerOptions options{
      .encoder_widths = {}, .decoder_widths = {}, .codebook = {.dim = codes[1], .codebook_size = codes[0]}};

  WidthReader encoder(file, "encoder", 1);
  for (const char* layer : {"0", "2", "4", "6"}) options.encoder_widths.push_back(encoder.convolution(layer, 4));
  options.encoder_block_width = encoder.residual_blocks(8);
  encoder.convolution("10", 1, codes[1]);
  if (std::ranges::none_of(file.tensors, [](const auto& item) { return item.first.starts_with("decoder."); }))
    return options;

  WidthReader decoder(file, "decoder", codes[1]);
  options.decoder_widths.push_back(decoder.convolution("0", 1));
  options.decoder_block_width = decoder.residual_blocks(2);
  for (const char* layer : {"4", "6", "8", "10"}) {
    options.decoder_widths.push_back(decoder.convolution(layer, 4, -1, /*transposed=*/true));
  }
  decoder.convolution("12", 1, 1);
  return options;
}

MaskTokenizer open_mask_tokenizer(const fs::path& source, Weights weights) {
  ModelFile file = read_mask_model(source, weights);
  MaskTokenizer model(options_of(file));
  nn::State state;
  for (auto& [name, array] : file.tensors) state[name] = torch::from_blob(array.data(), array.shape(), torch::kFloat);
  in_file(source, [&] { nn::load_state(*model, state); });
  // Each call would otherwise make this copy. And once the codebook has read its flag, calls write nothing to it.
  for (const torch::Tensor& weight : model->parameters()) {
    if (weight.dim() == 4) weight.set_data(weight.detach().contiguous(torch::MemoryFormat::ChannelsLast));
  }
  if (!nn::codebooks_ready(*model)) fail(source, ": the model is untrained");
  model->eval();
  return model;
}

MaskTokenizer load_mask_tokenizer(const std::filesystem::path& source) { return open_mask_tokenizer(source); }

void export_mask_model(const fs::path& source, const fs::path& output, Weights weights, bool force) {
  const bool as_npz = extension_of(output) == ".npz";
  if (!as_npz && extension_of(output) != ".safetensors") {
    fail_usage(output, ": expected an output name that ends in .npz or .safetensors for a mask model");
  }
  const ModelFile file = read_mask_model(source, weights);
  OutputGuard(force, {model_path(source)})
      .write_model({{output, as_npz ? mask_npz_bytes(file) : model_file_bytes(file)}});
}

}  // namespace kinetok::masks
