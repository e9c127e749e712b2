#include "base/platform.h"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <thread>

#ifdef __GLIBC__
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#endif

namespace kinetok::platform {

int usable_cpus() {
#ifdef __GLIBC__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

void tune_allocator() {
#ifdef __GLIBC__
  constexpr size_t kHugePage = 2 << 20;
  constexpr size_t kBlockBytes = 12 * kHugePage;
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  // The blocks go back to the heap unused, and keep the advice. Each is below the size that gets a mapping of its own.
  void* const first = std::aligned_alloc(kHugePage, kBlockBytes);
  void* const second = std::aligned_alloc(kHugePage, kBlockBytes);
  for (void* block : {first, second}) {
    madvise(block, kBlockBytes, MADV_HUGEPAGE);
    std::free(block);
  }
#endif
}

}  // namespace kinetok::platform
