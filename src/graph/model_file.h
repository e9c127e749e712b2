#pragma once

#include <string>
#include <vector>

#include "base/file.h"
#include "base/json.h"
#include "formats/safetensors.h"
#include "kinetok/runtime/model.h"

namespace kinetok {

/// The newest. A file is written in the first version that has all it uses.
constexpr int64_t kModelFormatVersion = 2;

/// The files of a run folder.
constexpr const char* kBestCheckpoint = "net_best.safetensors";
constexpr const char* kLastCheckpoint = "net_last.safetensors";

/// A checkpoint keeps its averaged weights and its optimiser under these prefixes, beside the live weights.
constexpr std::string_view kEmaPrefix = "ema.";
constexpr std::string_view kOptimizerPrefix = "optimizer.";

/// Both or neither are among a model's tensors.
constexpr const char* kMeanTensor = "normalization.mean";
constexpr const char* kScaleTensor = "normalization.std";
/// Optional.
constexpr const char* kCorrectionTensor = "correction.basis";

/// A model or a training checkpoint, as docs/formats.md describes it.
struct ModelFile {
  Json description;
  TensorMap tensors;
  int64_t version = 1;

  /// Throws if it is missing, or has another shape. A length of -1 in `shape` matches any.
  const Array<float>& tensor(const std::string& name, const Shape& shape) const;
  bool is_checkpoint() const { return description.contains("training"); }
};

/// Errors leave the file's name to the caller.
ModelFile parse_model_file(std::string_view bytes);
std::string model_file_bytes(const ModelFile& file);

/// `source` itself, or the best checkpoint of the run folder that it names.
fs::path model_path(const fs::path& source);

/// Reduces a checkpoint to a model with one set of weights. A model is returned as it is.
ModelFile exported(ModelFile file, Weights weights);

}  // namespace kinetok
