#pragma once

#include <filesystem>

/// All that the runtime and the Python package ask of Linux itself. Elsewhere they keep to POSIX and the C++ library.
namespace kinetok::platform {

/// The CPUs that this process may run on.
int usable_cpus();

/// The running program's own file.
std::filesystem::path own_program();

/// Asks the allocator to keep freed memory for reuse. It changes only speed, and does nothing without glibc.
void keep_freed_memory();

/// What other systems get. It is compiled everywhere, so that it is tested.
namespace portable {

/// All of the machine's CPUs.
int usable_cpus();

/// The file that this code was loaded from, as the dynamic loader names it.
std::filesystem::path own_program();

}  // namespace portable
}  // namespace kinetok::platform
