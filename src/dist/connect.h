#pragma once

#include <memory>
#include <string>

#include "dist/placement.h"
#include "kinetok/dist/group.h"

namespace kinetok::dist {

/// Joins the other ranks: with NCCL for a CUDA device, and with Gloo otherwise. Waiting longer than `timeout_s` for
/// them, now or in any later call, is an error.
std::unique_ptr<Group> connect(const Placement& place, at::Device device, double timeout_s);

/// Rank 0's `bytes`.
std::string broadcast_bytes(Group& group, at::Device device, const std::string& bytes);

}  // namespace kinetok::dist
