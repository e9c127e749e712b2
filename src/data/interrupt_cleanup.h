#pragma once

#include <span>

#include "base/file.h"

namespace kinetok::data {

/// Until the next call, SIGINT and SIGTERM remove these files before they end the process. With none, the signals are
/// handled as they were before. At most 3, and from one thread.
void remove_on_interrupt(std::span<const fs::path> files);

}  // namespace kinetok::data
