#pragma once

#include "kinetok/kinetok.h"
#include "live/rig_streams.h"

/// What the functions of the C interface share.

struct kinetok_model {  // NOLINT(readability-identifier-naming)
  std::shared_ptr<const kinetok::HumanoidModel> shared;
};

namespace kinetok {

/// Keeps the message of the exception that is being handled for `kinetok_last_error`, and returns its status.
kinetok_status record_failure() noexcept;

/// Runs `work`, and lets no exception out.
template <class Work>
kinetok_status c_call(const Work& work) noexcept {
  try {
    work();
    return KINETOK_OK;
  } catch (...) {
    return record_failure();
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) fail_usage("expected a pointer for ", name, ", found NULL");
  return *pointer;
}

/// Sets a caller's handle to the object that `make` allocates, or to null if that fails.
template <class Handle, class Make>
kinetok_status c_create(Handle** handle, const Make& make) noexcept {
  return c_call([&] {
    required(handle, "the new handle") = nullptr;
    *handle = make();
  });
}

}  // namespace kinetok
