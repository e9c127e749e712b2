#include "graph/model_file.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/hash.h"
#include "tensors/dtype.h"

namespace kinetok {
namespace {

constexpr const char* kDescriptionKey = "kinetok";
constexpr const char* kVersionKey = "kinetok_format_version";
constexpr const char* kChecksumKey = "kinetok_checksum";
constexpr const char* kHalfKey = "half";

std::string checksum(const std::string& description, const TensorMap& tensors) {
  uint64_t hash = hash_bytes(description);
  for (const auto& [name, tensor] : tensors) hash = hash_bytes(bytes_of(tensor.values()), hash_bytes(name, hash));
  return hash_text(hash);
}

}  // namespace

const Array<float>& ModelFile::tensor(const std::string& name, const Shape& shape) const {
  const auto found = tensors.find(name);
  if (found == tensors.end()) fail("tensor ", quote(name), " is missing");
  const auto fits = [](int64_t expected, int64_t length) { return expected < 0 ? length > 0 : expected == length; };
  if (!std::ranges::equal(shape, found->second.shape(), fits)) {
    fail("tensor ", quote(name), ": expected shape ", shape_text(shape), ", found ", shape_text(found->second.shape()));
  }
  return found->second;
}

ModelFile parse_model_file(std::string_view bytes) {
  Safetensors file = parse_safetensors(bytes);
  if (!file.metadata.contains(kDescriptionKey)) fail("not a kinetok model: the file has tensors but no description");
  int64_t version = kModelFormatVersion;
  while (version > 0 && file.metadata[kVersionKey] != concat(version)) --version;
  if (version == 0) {
    fail("the model has format version ", quote(file.metadata[kVersionKey]), ", and this kinetok reads version 1 to ",
         kModelFormatVersion, "; use a newer kinetok");
  }
  const std::string& description = file.metadata[kDescriptionKey];
  if (file.metadata[kChecksumKey] != checksum(description, file.tensors)) {
    fail("the file is damaged: its checksum does not match its contents");
  }
  ModelFile model{parse_json(description), std::move(file.tensors), version};
  if (!model.description.is_object()) fail("the model's description is not a JSON object");
  return model;
}

std::string model_file_bytes(const ModelFile& file) {
  const std::string description = json_text(file.description);
  return safetensors_bytes(file.tensors,
                           {{kDescriptionKey, description},
                            {kVersionKey, concat(file.version)},
                            {kChecksumKey, checksum(description, file.tensors)}},
                           /*packs_halves=*/file.description.contains(kHalfKey));
}

void round_weights_to_half(ModelFile& file) {
  for (auto& [name, tensor] : file.tensors) {
    // The other tensors are small, or are in units such as millimetres, which need their precision.
    const bool is_weight =
        name.starts_with("encoder.") || name.starts_with("quantizer.") || name.starts_with("decoder.");
    if (is_weight && tensor.shape().size() > 1) round_to_half(tensor.values());
  }
  file.description[kHalfKey] = true;
}

ModelFile exported(ModelFile file, Weights weights) {
  return reading_json("the model's description", [&] {
    const auto held = file.description.value("weights", "live");
    std::string wanted = weights == Weights::kEma ? "ema" : "live";
    if (weights == Weights::kBest) wanted = held;
    if (!file.is_checkpoint()) {
      if (wanted != held)
        fail("the model holds only its ", held, " weights; use the training checkpoint for the others");
      return std::move(file);
    }
    TensorMap tensors;
    for (auto& [name, tensor] : file.tensors) {
      if (name.starts_with(kEmaPrefix)) {
        if (wanted == "ema") tensors.insert_or_assign(name.substr(kEmaPrefix.size()), std::move(tensor));
      } else if (!name.starts_with(kOptimizerPrefix)) {
        tensors.try_emplace(name, std::move(tensor));
      }
    }
    file.description.erase("training");
    file.description["weights"] = wanted;
    return ModelFile{std::move(file.description), std::move(tensors), file.version};
  });
}

}  // namespace kinetok
