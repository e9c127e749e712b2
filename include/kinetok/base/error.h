#pragma once

#include <stdexcept>

#include "kinetok/export.h"

namespace kinetok {

/// Bad input or a failed operation. The message names the file, the place and the cause.
class KINETOK_EXPORT Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A request that is invalid whatever the files hold: an unknown option, or a value out of range.
class KINETOK_EXPORT UsageError : public Error {
 public:
  using Error::Error;
};

/// An output file cannot be written (a full disk, say) or must not be replaced. The inputs are not at fault.
class KINETOK_EXPORT OutputError : public Error {
 public:
  using Error::Error;
};

}  // namespace kinetok
