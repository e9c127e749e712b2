#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kinetok::lift {

/// The points that swap places in a mirror: `left[i]` with `right[i]`.
struct Pairs {
  std::vector<int64_t> left;
  std::vector<int64_t> right;

  /// Throws unless they pair up, are below `points`, and name no point twice.
  void check(int64_t points) const;
  /// Renumbered for the `chosen` points, or for all if that is empty. Nothing if a point has lost its partner.
  std::optional<Pairs> among(const std::vector<int64_t>& chosen) const;
  bool operator==(const Pairs&) const = default;
};

/// Pairs names that differ only in Left and Right, or in one L and R.
Pairs pair_by_name(const std::vector<std::string>& names);

/// Files give only the keypoints' pairs. Returns those of `joints` 3D joints, if they follow from them.
std::optional<Pairs> joint_pairs_for(const Pairs& keypoint_pairs, const std::string& layout, int64_t keypoints,
                                     int64_t joints);

}  // namespace kinetok::lift
