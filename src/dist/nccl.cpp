#ifndef USE_C10D_NCCL
#define USE_C10D_NCCL
#endif
// Newer versions of LibTorch have a second NCCL back end, and the newest have only that.
#if __has_include(<torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>)
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>
using Nccl = c10d::ProcessGroupNCCL;
#else
#include <torch/csrc/distributed/c10d/nccl2/ProcessGroupNCCL.hpp>
using Nccl = c10d::nccl2::ProcessGroupNCCL;
#endif

#include "dist/backends.h"

namespace kinetok::dist {

BackendPointer make_nccl(const StorePointer& store, const Placement& place, std::chrono::milliseconds timeout,
                         at::Device device) {
  const auto options = Nccl::Options::create();
  options->timeout = timeout;
  options->group_name = "kinetok";
  BackendPointer backend = c10::make_intrusive<Nccl>(store, place.rank, place.size, options);
  backend->setBoundDeviceId(device);
  backend->eagerConnectSingleDevice(device);
  return backend;
}

}  // namespace kinetok::dist
