#pragma once

#include <ATen/core/Tensor.h>

namespace kinetok::dist {

/// The processes that train one model. Every rank makes the same calls in the same order. Implement it over your own
/// process group to keep codebooks in step in your own training loop.
class Group {
 public:
  virtual ~Group() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// Replaces a contiguous tensor by its sum over ranks, which has the same bits on each.
  virtual void sum(const at::Tensor& tensor) = 0;
  /// Replaces a contiguous tensor by rank 0's.
  virtual void broadcast(const at::Tensor& tensor) = 0;
};

/// The group of one.
Group& single_process();

}  // namespace kinetok::dist
