#pragma once

#include <string>

#include "base/file.h"

namespace kinetok {

/// The running program's own file.
fs::path own_path();

/// Replaces this process with `kinetok-torch`, which lies beside it.
[[noreturn]] void become_torch_program(char** argv);

}  // namespace kinetok
