#pragma once

#include <string>
#include <vector>

#include "files/file.h"

namespace kinetok {

constexpr const char* kStatisticsFile = "data_stats.pth";

/// What is taken from each feature, and what it is then divided by.
struct Statistics {
  std::vector<float> mean;
  std::vector<float> scale;

  bool operator==(const Statistics&) const = default;
};

/// The statistics that a folder holds: its `data_stats.pth` or its `Mean.npy`. Empty if it has neither.
fs::path statistics_in(const fs::path& folder);

/// `source` is a `.pth` file, `Mean.npy` or `Std.npy` beside the other, or a folder that holds either kind. With a
/// `data_format` of "face", a `.pth` file gives those of the face. A channel that does not vary gets a scale of 1.
Statistics read_statistics(const fs::path& source, const std::string& data_format);

/// The bytes of a `data_stats.pth`.
std::string statistics_bytes(const Statistics& statistics, const std::string& data_format);

}  // namespace kinetok
