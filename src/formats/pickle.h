#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace kinetok {

/// One node of a pickle. Nodes may be shared and may form cycles, so nothing walks them recursively.
struct Pickled {
  enum class Kind : uint8_t {
    kOther,  // None, or an integer past 64 bits
    kFloat,  // `text` is its 8 bytes, the highest first
    kInteger,
    kText,
    kBytes,
    kSequence,
    kDict,
    kGlobal,      // `items` are the module and the name
    kCall,        // the record of a call that is never made
    kPersistent,  // `items` is the id of something outside the pickle
  };

  Kind kind = Kind::kOther;
  int64_t integer = 0;
  std::string_view text;
  std::vector<const Pickled*> items;  // keys and values alternate in a dict, and in a call that makes one
  const Pickled* callee = nullptr;
  const Pickled* arguments = nullptr;
  const Pickled* state = nullptr;

  /// These throw if the node is something else.
  const Pickled& at(size_t index) const;
  int64_t as_integer() const;
  std::string_view as_text() const;

  /// The name of a global, or of the global that a call names. Else empty.
  std::string_view name() const;
};

/// Parses pickles of protocols 2 to 5 into plain data. It looks up no name and runs nothing.
class PickleReader {
 public:
  /// Reads one pickle. The result lives as long as this object and the bytes behind `in`.
  const Pickled& read(ByteReader& in);
  /// Of every pickle read so far.
  const std::deque<Pickled>& nodes() const { return nodes_; }

 private:
  std::deque<Pickled> nodes_;
};

}  // namespace kinetok
