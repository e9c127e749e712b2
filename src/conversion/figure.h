#pragma once

#include "clip_io/clip.h"
#include "files/file.h"
#include "motion/humanoid/joint_map.h"
#include "motion/humanoid/up_axis.h"

/// Any clip of a body as an animated skeleton, whether it came as one, as SMPL poses or as joint positions.
namespace kinetok {

class FolderSurvey;

struct ConvertOptions {
  /// The result's rate. An array of joint positions, which does not state its own, is taken to have this rate too.
  std::optional<double> fps;
  /// The source's up axis and unit. Whichever is absent is detected.
  std::optional<UpAxis> up_axis;
  std::optional<double> unit_mm;
  /// For SMPL poses, a skeleton with their body's bone offsets.
  fs::path skeleton;
  JointNameMap joint_map;
  /// The other clips of the source's folder, which help to detect its up axis and floor; or null.
  const FolderSurvey* folder = nullptr;
};

/// A skeletal clip, with as much of its conventions as its format or the user states.
struct Figure {
  Clip clip;  // of the kind `Skeleton`; `conventions` is not used
  PositionChannels position_channels = PositionChannels::kReplace;
  std::optional<double> unit_mm;
  std::optional<UpAxis> up_axis;
  /// SMPL's skeleton rests with y up, whichever way is up in its clips.
  bool rest_shows_up_axis = true;

  const Skeleton& skeleton() const { return clip.skeleton(); }
  int64_t frames() const { return clip.values.rows(); }
  /// At most `count` poses, spread evenly over the clip, relative to parents.
  std::vector<Pose> sample_poses(int64_t count) const;
};

/// What the user should know is added to the clip's warnings.
Figure figure_of(Clip clip, const ConvertOptions& options);

/// A figure of one frame, in which every channel is 0.
Figure figure_at_rest(Skeleton skeleton, double unit_mm, UpAxis up_axis);

/// SMPL's stand-in body has its thumbs in line with its fingers. This points them as the real body's do, which matters
/// where fingers are matched by their directions.
void spread_thumbs(Skeleton& rig);

/// Reads a JSON object of names. An empty path gives an empty map.
JointNameMap read_joint_map(const fs::path& path);

BakedAnimation resampled(BakedAnimation animation, PositionChannels mode, double fps);
/// For points of shape [frames, points, 3].
Array<float> resampled(const Array<float>& points, double from_fps, double to_fps);

}  // namespace kinetok
