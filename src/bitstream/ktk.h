#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "kinetok/base/array.h"
#include "motion/framing.h"

namespace kinetok {

/// The newest. A file has the first version that can hold it.
constexpr int kKtkFormatVersion = 2;

/// One encoded clip. docs/formats.md gives the bytes.
struct Ktk {
  uint64_t model_hash = 0;
  Framing framing;         // joint names and parents are the model's, and are not stored
  Tokens tokens;           // there may be none if there is a correction
  std::string root_track;  // empty if there is none
  std::string correction;  // the same
  /// Whether `correction` is a list of strings, each the bytes of a whole file for the next so many frames.
  bool in_pieces = false;

  int version() const { return in_pieces || framing.form != ClipForm{} ? 2 : 1; }
};

/// Where a file's bytes go.
struct KtkSizes {
  int64_t total = 0;
  int64_t tokens = 0;
  int64_t root_track = 0;
  int64_t correction = 0;
  int64_t skeleton = 0;  // and the container
  int64_t motion = 0;    // everything but the magic, the hashes and the skeleton
};

std::string ktk_bytes(const Ktk& ktk);

/// Errors leave the file's name to the caller.
Ktk parse_ktk(std::string_view bytes, KtkSizes* sizes = nullptr);

}  // namespace kinetok
