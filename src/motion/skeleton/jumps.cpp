#include "motion/skeleton/jumps.h"

#include <algorithm>
#include <utility>

namespace kinetok {
namespace {

constexpr double kLeastJump = 0.04;  // mean joint travel, as a share of the bounding box's diagonal
constexpr double kLeastContrast = 5;
constexpr int64_t kNeighbours = 3;
constexpr int64_t kLongestCalibration = 3;

/// Element t is the mean distance that joints travel between frames t and t + 1, relative to the skeleton's size.
std::vector<double> step_sizes(const Skeleton& skeleton, PositionChannels mode, const Array<float>& frames) {
  Pose before = world_pose(skeleton, mode, frames.row(0));
  const double size = norm(bounding_box(skeleton, before).extent()) * static_cast<double>(skeleton.size());
  std::vector<double> steps;
  Pose pose;
  for (int64_t t = 1; t < frames.rows() && size > 0; ++t) {
    read_pose(skeleton, mode, frames.row(t), pose);
    to_world(skeleton, pose);
    double travel = 0;
    for (size_t j = 0; j < pose.size(); ++j) travel += norm(pose[j].translation - before[j].translation);
    steps.push_back(travel / size);
    std::swap(before, pose);
  }
  return steps;
}

bool is_jump(const std::vector<double>& steps, int64_t t) {
  if (steps[t] < kLeastJump) return false;
  std::vector<double> around;
  for (int64_t u = std::max<int64_t>(0, t - kNeighbours);
       u <= std::min<int64_t>(t + kNeighbours, std::ssize(steps) - 1); ++u) {
    if (u != t) around.push_back(steps[u]);
  }
  if (around.empty()) return false;
  // One stray frame makes two large steps, so the largest neighbour is skipped if there are enough others.
  std::ranges::sort(around, std::greater());
  return steps[t] > kLeastContrast * around[std::ssize(around) > kNeighbours ? 1 : 0];
}

}  // namespace

std::vector<int64_t> Cuts::jumps() const {
  std::vector<int64_t> frames;
  int64_t frame = 0;
  for (const int64_t length : segments) {
    if (frame > calibration) frames.push_back(frame);
    frame += length;
  }
  return frames;
}

Cuts find_cuts(const Skeleton& skeleton, PositionChannels mode, const Array<float>& frames,
               std::optional<int64_t> skip_frames) {
  const std::vector<double> steps = step_sizes(skeleton, mode, frames);
  std::vector<int64_t> starts;
  for (int64_t t = 0; t < std::ssize(steps); ++t) {
    if (is_jump(steps, t)) starts.push_back(t + 1);
  }
  Cuts cuts;
  if (skip_frames) {
    cuts.calibration = *skip_frames < frames.rows() ? *skip_frames : 0;
  } else if (!starts.empty() && starts.front() <= kLongestCalibration) {
    cuts.calibration = starts.front();
  }
  if (cuts.calibration > 0) cuts.segments.push_back(cuts.calibration);
  starts.push_back(frames.rows());
  int64_t begin = cuts.calibration;
  for (const int64_t start : starts) {
    if (start > begin) cuts.segments.push_back(start - std::exchange(begin, start));
  }
  return cuts;
}

}  // namespace kinetok
