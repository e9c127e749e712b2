#pragma once

#include <c10/core/impl/LocalDispatchKeySet.h>
#include <torch/types.h>

#include <functional>

namespace kinetok::nn {

/// While one exists, CPU tensors take the same ATen operators as CUDA tensors, so that tests can run that path.
class DevicePathGuard {
 public:
  DevicePathGuard();
  DevicePathGuard(const DevicePathGuard&) = delete;
  DevicePathGuard& operator=(const DevicePathGuard&) = delete;
  ~DevicePathGuard();
};

bool takes_cpu_path(const torch::Tensor& tensor);

/// Calls `work(begin, end)` on LibTorch's threads, for pieces of [0, count) that have about `grain` items or more.
void in_parallel(int64_t count, int64_t grain, const std::function<void(int64_t, int64_t)>& work);

/// While one exists, autocast is off.
struct Float32Guard {
  c10::impl::ExcludeDispatchKeyGuard guard{c10::autocast_dispatch_keyset};
};

/// For float32 `vectors` [N, D] and `codes` [K, D], the index of each one's nearest code. Memory is linear in N + K.
torch::Tensor nearest_codes(const torch::Tensor& vectors, const torch::Tensor& codes);

/// The same for the code with the largest dot product.
torch::Tensor best_aligned_codes(const torch::Tensor& vectors, const torch::Tensor& codes);

/// Adds each vector to row `ids` of `sums` [K, D], and 1 to that of `counts` [K]; both times `weights` [N].
void add_to_clusters(const torch::Tensor& vectors, const torch::Tensor& ids, const torch::Tensor& weights,
                     const torch::Tensor& sums, const torch::Tensor& counts);

struct Clusters {
  torch::Tensor means;   // [K, D]
  torch::Tensor counts;  // [K]
};

/// Lloyd's algorithm, started from the first `count` vectors, which should therefore be in random order.
Clusters kmeans(const torch::Tensor& vectors, int64_t count, int64_t iterations);

}  // namespace kinetok::nn
