#pragma once

#include <string>
#include <vector>

#include "files/file.h"

namespace kinetok::dist {

/// Runs `ranks` copies of `program` on this machine, forwards SIGINT and SIGTERM, and waits. If one copy fails the
/// others are ended; none outlives this process. Returns the exit status of the first that failed, or 0.
int launch_ranks(const fs::path& program, std::vector<std::string> arguments, int ranks);

}  // namespace kinetok::dist
