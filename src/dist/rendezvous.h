#pragma once

#include <chrono>
#include <string>
#include <torch/csrc/distributed/c10d/Store.hpp>

namespace kinetok::dist {

/// A name that these ranks all get, and that no earlier group in this store had. A launcher keeps its store when it
/// restarts the ranks, and its nodes may count the restarts differently, so only a handshake tells new keys from stale.
std::string agree_on_fresh_name(c10d::Store& store, int rank, int size, std::chrono::milliseconds timeout);

}  // namespace kinetok::dist
