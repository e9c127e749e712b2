#include "base/fail.h"
#include "dist/backends.h"

namespace kinetok::dist {

BackendPointer make_nccl(const StorePointer& /*store*/, const Placement& /*place*/,
                         std::chrono::milliseconds /*timeout*/, at::Device /*device*/) {
  fail("this kinetok was built against a LibTorch without CUDA and NCCL");
}

}  // namespace kinetok::dist
