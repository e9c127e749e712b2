#pragma once

#include "support/support.h"

namespace kinetok::test {

/// A random model with what `temporal_vertex` lacks: a stride of 2, and one step of look-ahead on each side.
inline ModelFile strided_model(const Representation& representation) {
  ModelFile file = random_model(representation);
  const int64_t features = representation.features->width();
  file.description["encoder"] = {{{"op", "conv"}, {"name", "down"}, {"stride", 2}, {"pad_left", 1}, {"pad_right", 2}}};
  file.description["decoder"] = {{{"op", "conv"}, {"name", "up"}, {"upsample", 2}, {"pad_left", 1}, {"pad_right", 1}}};
  file.tensors["down.weight"] = random_array({16, features, 5}, 1, 0.3F);
  file.tensors["down.bias"] = random_array({16}, 2);
  file.tensors["up.weight"] = random_array({2 * features, 16, 3}, 3);
  file.tensors["up.bias"] = random_array({2 * features}, 4);
  return file;
}

}  // namespace kinetok::test
