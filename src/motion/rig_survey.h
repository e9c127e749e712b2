#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/notes.h"
#include "motion/jumps.h"
#include "motion/pose_layout.h"
#include "motion/sensitivity.h"

namespace kinetok {

/// What the user has said about their clips. Whatever is absent is detected.
struct RigOptions {
  std::optional<double> unit_mm;
  std::optional<std::string> up_axis;
  std::optional<std::string> root_joint;
  std::optional<std::string> position_channels;
  std::optional<double> fps;
  std::optional<int64_t> skip_frames;
  JointWeights joint_weights;
  std::map<std::string, double> parts;  // name patterns, each with its number of levels
  std::optional<double> step_rate;      // the detected frame rate is made a multiple of this
  bool morph_part = false;              // whether morph targets that move are a part, named or not
};

/// Looks at clips of one rig one at a time, in bounded memory, and settles their layout.
class RigSurvey {
 public:
  explicit RigSurvey(RigOptions options) : options_(std::move(options)) {}

  /// Throws if the clip has another rig than the first. Returns where it jumps.
  Cuts add(const Skeleton& skeleton, double frame_time, const Array<float>& frames);

  /// Takes the unit and the up axis from the clips' files, unless the user gave them.
  void take_from_file(const Conventions& stated) { stated_ = stated_.value_or(stated); }

  /// Needs at least one clip. Says what it settled, and whether that was given or detected.
  PoseLayout fit(const Notes& notes) const;

 private:
  void note_motion(const Skeleton& skeleton, PositionChannels mode, const Array<float>& frames, int64_t first);
  void keep_sample(const Skeleton& skeleton, const Array<float>& frames, int64_t first);
  void settle_conventions(PoseLayout& layout, const Notes& notes) const;
  void settle_timing(PoseLayout& layout, const Notes& notes) const;

  RigOptions options_;
  std::optional<Conventions> stated_;
  int64_t clips_ = 0;
  int64_t calibrated_clips_ = 0;
  int64_t votes_for_adding_ = 0;
  std::map<double, int64_t> clips_at_rate_;
  Pose first_pose_;
  std::vector<bool> turns_;     // for each joint: whether its rotation ever differs from the first pose's
  std::vector<double> travel_;  // the widest range of its translation within a clip, relative to the skeleton's size
  std::vector<ClipSample> samples_;
  int64_t sample_every_ = 1;
};

}  // namespace kinetok
