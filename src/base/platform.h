#pragma once

/// What the system offers for speed, where it offers it.
namespace kinetok::platform {

/// The number of CPUs that this process may run on.
int usable_cpus();

/// For programs, and not for libraries: asks glibc's allocator to keep freed memory for reuse, and to start on huge
/// pages. Page faults would otherwise take most of the time of opening a model. Does nothing with another C library.
void tune_allocator();

}  // namespace kinetok::platform
