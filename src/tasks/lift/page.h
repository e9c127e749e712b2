#pragma once

#include "report/playback.h"

namespace kinetok::lift {

/// One view of a clip. Poses are [frames, joints, 3] in metres, with x to the right, y down and z ahead.
struct LiftedView {
  Array<float> keypoints;  // [frames, keypoints, 2]; the image's width spans -1 to 1
  Array<float> truth;
  Array<float> lifted;
};

/// What `write_report` shows of a lifter. `evaluation` has the errors over all clips and under "per_clip" for each;
/// `lift(index)` gives one view of that clip.
Json lift_page(const Json& evaluation, int64_t joints, const std::function<LiftedView(size_t)>& lift);

/// Pairs of joints that form a tree, chosen for keeping their distance and then for being near. Files of poses do not
/// say where the bones are. `poses` is [frames, joints, 3].
std::vector<std::array<int64_t, 2>> infer_bones(const Array<float>& poses);

}  // namespace kinetok::lift
