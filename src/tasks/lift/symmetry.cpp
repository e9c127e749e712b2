#include "tasks/lift/symmetry.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/fail.h"

namespace kinetok::lift {

void Pairs::check(int64_t points) const {
  std::set<int64_t> all(left.begin(), left.end());
  all.insert(right.begin(), right.end());
  if (left.size() != right.size() || all.size() != 2 * left.size() ||
      (!all.empty() && (*all.begin() < 0 || *all.rbegin() >= points))) {
    fail("expected as many left points as right ones, all different and below ", points, "; found ",
         quote(shape_text(left)), " and ", quote(shape_text(right)));
  }
}

std::optional<Pairs> Pairs::among(const std::vector<int64_t>& chosen) const {
  if (chosen.empty()) return *this;
  Pairs result;
  for (size_t i = 0; i < left.size(); ++i) {
    const auto one = std::ranges::find(chosen, left[i]);
    const auto other = std::ranges::find(chosen, right[i]);
    if ((one == chosen.end()) != (other == chosen.end())) return std::nullopt;
    if (one == chosen.end()) continue;
    result.left.push_back(one - chosen.begin());
    result.right.push_back(other - chosen.begin());
  }
  return result;
}

Pairs pair_by_name(const std::vector<std::string>& names) {
  std::map<std::string, int64_t> unpaired;
  for (int64_t i = 0; i < std::ssize(names); ++i) unpaired.emplace(lower(names[i]), i);
  Pairs pairs;
  for (const auto& [left, right] : {std::pair<std::string, std::string>{"left", "right"}, {"l", "r"}}) {
    for (const std::string& spelled : names) {
      const std::string name = lower(spelled);
      for (size_t at = name.find(left); at != std::string::npos && unpaired.contains(name);
           at = name.find(left, at + 1)) {
        const auto partner = unpaired.extract(std::string(name).replace(at, left.size(), right));
        if (!partner) continue;
        pairs.left.push_back(unpaired.extract(name).mapped());
        pairs.right.push_back(partner.mapped());
      }
    }
  }
  return pairs;
}

std::optional<Pairs> joint_pairs_for(const Pairs& keypoint_pairs, const std::string& layout, int64_t keypoints,
                                     int64_t joints) {
  // A detector's keypoints are not the joints, even where there are as many. VideoPose3D lifts them to Human3.6M's 17.
  if (layout == "coco" || layout == "mpii") {
    return joints == 17 ? std::optional(Pairs{{4, 5, 6, 11, 12, 13}, {1, 2, 3, 14, 15, 16}}) : std::nullopt;
  }
  return keypoints == joints ? std::optional(keypoint_pairs) : std::nullopt;
}

}  // namespace kinetok::lift
