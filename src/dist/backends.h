#pragma once

#include <chrono>
#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <torch/csrc/distributed/c10d/Store.hpp>

#include "dist/placement.h"

namespace kinetok::dist {

using BackendPointer = c10::intrusive_ptr<c10d::Backend>;
using StorePointer = c10::intrusive_ptr<c10d::Store>;

BackendPointer make_gloo(const StorePointer& store, const Placement& place, std::chrono::milliseconds timeout);
/// The build picks nccl.cpp or no_nccl.cpp.
BackendPointer make_nccl(const StorePointer& store, const Placement& place, std::chrono::milliseconds timeout,
                         at::Device device);

}  // namespace kinetok::dist
