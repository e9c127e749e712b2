#include "dist/connect.h"

#include <ATen/ATen.h>

#include <torch/csrc/distributed/c10d/FileStore.hpp>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#include "base/fail.h"
#include "dist/backends.h"

namespace kinetok::dist {
namespace {

/// Large tensors travel in pieces, so that sending one overlaps with summing another.
constexpr int64_t kBucketValues = 4 << 20;

/// The cause from a c10d message, without its source location and advice.
std::string cause_of(const std::exception& error) {
  std::string_view text = error.what();
  text = text.substr(0, std::min(text.find('\n'), text.find(". ")));
  if (text.starts_with('[')) text = text.substr(text.find(']') + 1);
  return std::string(trim(text));
}

StorePointer make_store(const Placement& place, std::chrono::milliseconds timeout) {
  StorePointer store;
  if (!place.store_file.empty()) {
    store = c10::make_intrusive<c10d::FileStore>(place.store_file, place.size);
  } else {
    c10d::TCPStoreOptions options;
    options.port = static_cast<uint16_t>(place.port);
    options.isServer = place.rank == 0 && !place.launcher_hosts_store;
    options.waitWorkers = false;
    options.timeout = timeout;
    store = c10::make_intrusive<c10d::TCPStore>(place.host, options);
  }
  store->setTimeout(timeout);
  return c10::make_intrusive<c10d::PrefixStore>("kinetok/" + place.attempt, store);
}

class BackendGroup : public Group {
 public:
  BackendGroup(BackendPointer backend, double timeout_s) : backend_(std::move(backend)), timeout_s_(timeout_s) {}

  int rank() const override { return backend_->getRank(); }
  int size() const override { return backend_->getSize(); }

  void sum(const at::Tensor& tensor) override {
    in_buckets(tensor, [&](std::vector<at::Tensor>& bucket) { return backend_->allreduce(bucket); });
  }
  void broadcast(const at::Tensor& tensor) override {
    in_buckets(tensor, [&](std::vector<at::Tensor>& bucket) { return backend_->broadcast(bucket); });
  }

 private:
  template <class Start>
  void in_buckets(const at::Tensor& tensor, const Start& start) {
    const std::vector<at::Tensor> buckets = tensor.view(-1).split(kBucketValues);
    try {
      std::vector<c10::intrusive_ptr<c10d::Work>> started;
      for (const at::Tensor& bucket : buckets) {
        std::vector<at::Tensor> one{bucket};
        started.push_back(start(one));
      }
      for (const auto& work : started) work->wait();  // with NCCL the stream waits, and the host does not
    } catch (const std::exception& error) {
      fail("rank ", rank(), " lost another rank, which has ended or did not answer within ", timeout_s_,
           " s (dist_timeout): ", cause_of(error), "\n--resume continues from the last checkpoint.");
    }
  }

  BackendPointer backend_;
  double timeout_s_;
};

}  // namespace

std::unique_ptr<Group> connect(const Placement& place, at::Device device, double timeout_s) {
  const std::chrono::milliseconds timeout(static_cast<int64_t>(1e3 * timeout_s));
  try {
    const StorePointer store = make_store(place, timeout);
    return std::make_unique<BackendGroup>((device.is_cuda() ? make_nccl : make_gloo)(store, place, timeout), timeout_s);
  } catch (const std::exception& error) {
    fail("rank ", place.rank, " of ", place.size, " could not join the others",
         place.host.empty() ? "" : concat(" at ", place.host, ":", place.port), " within ", timeout_s,
         " s (dist_timeout): ", cause_of(error));
  }
}

std::string broadcast_bytes(Group& group, at::Device device, const std::string& bytes) {
  if (group.size() == 1) return bytes;
  const at::Tensor length = at::full({1}, std::ssize(bytes), at::device(device).dtype(at::kLong));
  group.broadcast(length);
  std::string result = bytes;
  result.resize(length.item<int64_t>());
  if (result.empty()) return result;
  const at::Tensor host = at::from_blob(result.data(), {std::ssize(result)}, at::kByte);
  const at::Tensor shared = host.to(device, at::kByte, /*non_blocking=*/false, /*copy=*/true);
  group.broadcast(shared);
  host.copy_(shared);
  return result;
}

}  // namespace kinetok::dist
