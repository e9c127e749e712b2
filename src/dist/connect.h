#pragma once

#include <memory>
#include <string>

#include "dist/placement.h"
#include "kinetok/dist/group.h"

namespace kinetok::dist {

class Connection : public Group {
 public:
  /// Waits for all ranks, and shuts the group down. A run that fails leaves without it.
  virtual void close() = 0;
};

/// Joins the other ranks: with NCCL for a CUDA device, and with Gloo otherwise. Waiting longer than `timeout_s` for
/// them, now or in any later call, is an error.
std::unique_ptr<Connection> connect(const Placement& place, at::Device device, double timeout_s);

/// Rank 0's `bytes`.
std::string broadcast_bytes(Group& group, at::Device device, const std::string& bytes);

}  // namespace kinetok::dist
