#pragma once

#include <functional>
#include <span>

#include "base/json.h"
#include "kinetok/base/array.h"

/// Chooses the clips and frames that the report plays, and packs them, within a fixed number of bytes.
namespace kinetok {

struct RankedClip {
  std::string name;
  int64_t frames = 0;
  double error = 0;
};

/// What `index` of the clips is played from, in about `bytes` bytes: the fields of a `Drawing`'s layout, and
///
///     frames, frame_time  which frames of the clip these are, and the clip's seconds a frame
///     original            from `packed_points`
///     versions            each with a `label`, its `gaps` from `packed_gaps`, and the `levels` that it uses if any
///     start               the version to show first
///     tokens or keypoints what the versions were made from
using MakePlayback = std::function<Json(size_t index, int64_t bytes)>;

/// The worst clips, the median and the best, in that order. The first few and the last two get a "playback". `measure`
/// names the error, and `frame_values` is how many numbers a frame of a clip has.
Json gallery(const std::vector<RankedClip>& clips, const std::string& measure, int64_t frame_values,
             const MakePlayback& make_playback);

/// Some frames of a clip, as [frames, points, width].
using PointTrack = std::function<Array<float>(std::span<const int64_t> frames)>;

struct FrameChoice {
  int64_t first = 0;
  int64_t end = 0;
  double frame_time = 0;
  int64_t root = -1;        // the point whose own error is taken off the others', if any
  int64_t versions = 1;     // that each frame is stored in, beside the original
  int64_t extra_bytes = 0;  // for each frame
  int64_t bytes = 0;        // for all
};

/// Evenly spaced frames, at about 30 a second or the clip's own rate. If not all fit, those around the largest error.
std::vector<int64_t> choose_frames(const PointTrack& original, const PointTrack& decoded, const FrameChoice& choice);

/// [frames, points, width] as 16-bit "values", and in "scales" a float offset and step for each frame and axis.
Json packed_points(const Array<float>& points);
/// The same of `decoded - original` in 8 bits, so that a small error is kept as exactly as a large one.
Json packed_gaps(const Array<float>& original, Array<float> decoded);

}  // namespace kinetok
