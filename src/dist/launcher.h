#pragma once

#include <string>
#include <vector>

#include "base/file.h"

namespace kinetok::dist {

/// Runs `ranks` copies of a program on this machine, passes SIGINT and SIGTERM on to them, and waits. If one fails the
/// others are ended, and none outlives this process. Returns the exit status of the first that failed, or 0.
int launch_ranks(const fs::path& program, std::vector<std::string> arguments, int ranks);

}  // namespace kinetok::dist
