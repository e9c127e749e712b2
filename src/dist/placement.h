#pragma once

#include <algorithm>
#include <functional>
#include <string>

namespace kinetok::dist {

/// Set by our own launcher: the file through which its ranks meet.
constexpr const char* kStoreFileVariable = "KINETOK_STORE_FILE";

/// This process's place among the ranks, and where it meets them.
struct Placement {
  int rank = 0;
  int size = 1;
  int local_rank = 0;
  int local_size = 1;
  std::string store_file;  // if empty, they meet at host and port
  std::string host;
  int port = 0;
  bool launcher_hosts_store = false;  // else rank 0 does
  int own_cpus = 0;                   // that a scheduler gave this rank; 0 if the local ranks share theirs
  bool may_have_own_gpu = false;      // whether each rank may have been shown a different GPU

  /// This rank's share of the `usable` CPUs that it may run on.
  int threads(int usable) const { return std::max(1, own_cpus > 0 ? std::min(own_cpus, usable) : usable / local_size); }
};

/// Returns a variable's value, or null.
using Environment = std::function<const char*(const char*)>;

/// From the variables of our launcher, torchrun or srun. Without any, one process.
Placement find_placement(const Environment& environment);

/// The first name in a SLURM node list such as "gpu[07-09,12],cpu1".
std::string first_host(const std::string& node_list);

}  // namespace kinetok::dist
