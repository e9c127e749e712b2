#pragma once

namespace kinetok {

/// Replaces this process with `kinetok-torch`, which lies beside it.
[[noreturn]] void become_torch_program(char** argv);

}  // namespace kinetok
