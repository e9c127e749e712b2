#include "motion/features/glitches.h"

#include <cmath>

namespace kinetok {
namespace {

/// About 1,800 degrees a second, which the shin reaches in a hard kick.
constexpr double kFastestRadiansPerSecond = 31;
constexpr double kMarginSeconds = 0.1;
constexpr double kShortestStretchSeconds = 0.5;

bool turns_too_fast(const PoseLayout& layout, const float* before, const float* after) {
  const double longest_chord = 2 * math::sin(std::min(kFastestRadiansPerSecond / layout.fps, kPi) / 2);
  int64_t first = PoseLayout::kRootFeatures;
  for (const RotationFeature& feature : layout.rotations) {
    for (int direction = 0; direction < 2; ++direction, first += 3) {
      if (feature.from_heading && norm(Vec3::from(after + first) - Vec3::from(before + first)) > longest_chord)
        return true;
    }
  }
  return false;
}

}  // namespace

std::vector<FrameRange> without_glitches(const PoseLayout& layout, const Array<float>& frames, FrameRange range) {
  const int64_t margin = std::llround(kMarginSeconds * layout.fps);
  std::vector<FrameRange> stretches;
  int64_t begin = range.begin;
  const auto keep_until = [&](int64_t end) {
    if (static_cast<double>(end - begin) >= kShortestStretchSeconds * layout.fps) stretches.push_back({begin, end});
  };
  for (int64_t t = range.begin + 1; t < range.end; ++t) {
    if (!turns_too_fast(layout, frames.row(t - 1).data(), frames.row(t).data())) continue;
    keep_until(t - margin);
    begin = t + margin;
  }
  keep_until(range.end);
  return stretches.empty() ? std::vector{range} : stretches;
}

}  // namespace kinetok
