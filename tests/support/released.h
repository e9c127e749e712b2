#pragma once

#include "support/support.h"

namespace kinetok::test {

/// The folders under tests/released that hold `file`, of every format version.
inline std::vector<fs::path> released_with(const fs::path& file) {
  std::vector<fs::path> folders;
  for (const auto& entry : fs::recursive_directory_iterator(fixture("released"))) {
    if (entry.path().filename() == file) folders.push_back(entry.path().parent_path());
  }
  EXPECT_FALSE(folders.empty()) << file;
  return folders;
}

/// What the folder's model was trained on.
inline fs::path released_clip(const fs::path& folder) {
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().stem() == "clip") return entry.path();
  }
  return {};
}

/// Two `.npy` files agree but for rounding.
inline void expect_same_values(const fs::path& found, const fs::path& recorded) {
  const Array<float> a = read_clip(found).values;
  const Array<float> b = read_clip(recorded).values;
  ASSERT_EQ(a.shape(), b.shape());
  for (int64_t i = 0; i < a.size(); ++i) ASSERT_NEAR(a.data()[i], b.data()[i], 1e-4) << recorded << " value " << i;
}

}  // namespace kinetok::test
