#pragma once

#include <torch/types.h>

#include <string>

#include "dist/placement.h"

namespace kinetok::nn {

/// The CPU, or the GPU of this rank, set up for repeatable float32 results. Throws if there is none.
torch::Device choose_device(const std::string& name, const dist::Placement& place = {});

/// Waits until the device has done all that it was given.
void synchronize(torch::Device device);

/// While one exists and `enabled`, convolutions and matrix products run in bfloat16.
class AutocastGuard {
 public:
  AutocastGuard(torch::Device device, bool enabled);
  AutocastGuard(const AutocastGuard&) = delete;
  AutocastGuard& operator=(const AutocastGuard&) = delete;
  ~AutocastGuard();

 private:
  at::DeviceType type_;
  bool was_enabled_;
};

}  // namespace kinetok::nn
