#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace kinetok {

struct ChannelError {
  std::string name;
  double radius = 1;   // that its errors are divided by, to be compared with others
  double squares = 0;  // summed over frames
  double largest = 0;
};

/// Named errors over a number of frames. Adding them weights each mean by frames.
struct Errors {
  int64_t frames = 0;
  std::map<std::string, double> means;
  std::map<std::string, double> maxima;
  /// For each name, how many distances fell in each of a scale of bins 1% wide.
  std::map<std::string, std::vector<int64_t>> tails;
  std::vector<ChannelError> channels;  // of actions

  void add_to_tail(const std::string& name, double distance);
  /// The middle of the bin in which `share` of a tail's distances is reached.
  double quantile(const std::string& name, double share) const;

  Errors& operator+=(const Errors& other);
};

/// Distances between points of `width` coordinates, as `<name>_mean` and `<name>_max`.
Errors point_errors(std::span<const float> a, std::span<const float> b, int64_t width, double unit,
                    const std::string& name);

}  // namespace kinetok
