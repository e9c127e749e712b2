#pragma once

#include <algorithm>
#include <cmath>

#include "base/bytes.h"
#include "base/finite.h"
#include "base/hash.h"
#include "graph/model_file.h"

namespace kinetok {

/// Looks up and validates a model's tensors, and adds each one taken to the model's hash.
class TensorSource {
 public:
  explicit TensorSource(const ModelFile& file) : file_(file) {
    Json used;
    for (const char* key : {"features", "encoder", "quantizer", "decoder", "representation"})
      used[key] = file.description.at(key);
    for (const char* key : {"path", "jumps"}) {
      if (file.description.contains(key)) used[key] = file.description[key];
    }
    hash_ = hash_bytes(json_text(used));
    for (const auto& [name, tensor] : file.tensors) unused_values_ += tensor.size();
  }

  const ModelFile& file() const { return file_; }

  const Array<float>& take(const std::string& name, const Shape& shape) {
    const Array<float>& tensor = file_.tensor(name, shape);
    unused_values_ -= tensor.size();
    if (unused_values_ < 0) fail("tensor ", quote(name), " is used more than once");
    if (!all_finite(tensor.values())) fail("tensor ", quote(name), " holds values that are not finite");
    hash_ = hash_bytes(bytes_of(tensor.values()), hash_);
    return tensor;
  }

  uint64_t hash() const { return hash_; }

 private:
  const ModelFile& file_;
  uint64_t hash_ = 0;
  int64_t unused_values_ = 0;
};

}  // namespace kinetok
