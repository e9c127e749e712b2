#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "kinetok/runtime/model.h"
#include "tensors/safetensors.h"

namespace kinetok {

/// The newest format version. A file is written in the oldest version that supports everything it uses.
constexpr int64_t kModelFormatVersion = 3;

/// A checkpoint keeps its averaged weights and its optimiser under these prefixes, beside the live weights.
constexpr std::string_view kEmaPrefix = "ema.";
constexpr std::string_view kOptimizerPrefix = "optimizer.";

/// A model has both of these tensors or neither.
constexpr const char* kMeanTensor = "normalization.mean";
constexpr const char* kScaleTensor = "normalization.std";
constexpr const char* kCorrectionTensor = "correction.basis";  // optional

/// A model or a training checkpoint, as docs/formats.md describes it.
struct ModelFile {
  Json description;
  TensorMap tensors;
  int64_t version = 1;

  /// Throws if the tensor is missing or has another shape. A length of -1 in `shape` matches any positive length.
  const Array<float>& tensor(const std::string& name, const Shape& shape) const;
  bool is_checkpoint() const { return description.contains("training"); }
};

/// Errors do not name the file; the caller adds the name.
ModelFile parse_model_file(std::string_view bytes);
std::string model_file_bytes(const ModelFile& file);

/// Rounds the network's weights and codes to float16, in which they are then stored. That makes it another model.
void round_weights_to_half(ModelFile& file);

/// Reduces a checkpoint to a model with one set of weights. A model is returned unchanged.
ModelFile exported(ModelFile file, Weights weights);

}  // namespace kinetok
