#pragma once

#include <ATen/core/Tensor.h>

#include "kinetok/export.h"

namespace kinetok::dist {

/// The processes (ranks) that train one model. Every rank makes the same calls in the same order. Implement this
/// interface over your own process group to keep codebooks synchronised in your own training loop.
class KINETOK_EXPORT Group {
 public:
  virtual ~Group() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// All-reduce: replaces the contiguous `tensor` by its sum over ranks, bit-identical on every rank.
  virtual void sum(const at::Tensor& tensor) = 0;
  /// Replaces the contiguous `tensor` by rank 0's.
  virtual void broadcast(const at::Tensor& tensor) = 0;
};

/// A group that holds only this process.
KINETOK_EXPORT Group& single_process();

}  // namespace kinetok::dist
