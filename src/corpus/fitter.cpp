#include "corpus/fitter.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/fail.h"
#include "base/hash.h"
#include "clip_io/array_file.h"
#include "conversion/bind_figure.h"
#include "corpus/action_fitter.h"
#include "corpus/data_folders.h"
#include "corpus/robot_fitter.h"
#include "corpus/rotation_survey.h"
#include "corpus/statistics.h"
#include "features/axis_angle_features.h"
#include "motion/features/convention_check.h"
#include "motion/skeleton/resampler.h"

namespace kinetok {
namespace {

/// Fits the layout of one rig. If the clip `first` shows it to be a humanoid, the layout gets its binding.
PoseLayout fit_rig(const RigSurvey& survey, const Clip& first, const Logger& logger) {
  Figure figure = figure_of(first, {});
  const std::optional<BoundRig> matched = bind_if_humanoid(figure, {});
  if (!matched) return survey.fit(logger);
  PoseLayout layout = survey.fit(logger, &matched->map());
  figure.up_axis = UpAxis{layout.conventions.up_axis};
  figure.position_channels = layout.conventions.position_channels;
  layout.binding = std::make_shared<const BoundRig>(bind_figure(figure));
  return layout;
}

class SkeletonFitter : public Fitter {
 public:
  SkeletonFitter(Clip first, const RigOptions& options) : first_(std::move(first)), survey_(options) {}

  bool suits(const Clip& clip) const override {
    const std::optional<PositionChannels> own = mode_of(clip);
    return same_size_and_axes(first_.skeleton(), clip.skeleton()) && (!own || !mode_ || own == mode_);
  }
  void add(const Clip& clip) override {
    if (!mode_) mode_ = mode_of(clip);
    if (clip.conventions) survey_.take_from_file(*clip.conventions);
    survey_.add(clip.skeleton(), clip.frame_time, clip.values);
  }
  Representation fit(const Logger& logger) override {
    return skeleton_representation(fit_rig(survey_, first_, logger));
  }

 private:
  static std::optional<PositionChannels> mode_of(const Clip& clip) {
    return clear_position_channels(clip.skeleton(), clip.values.row(clip.values.rows() / 2));
  }

  Clip first_;
  std::optional<PositionChannels> mode_;
  RigSurvey survey_;
};

/// How many expressions a clip has; 0 if they never change.
int64_t moving_expressions(const Clip& clip) {
  const Array<float>& face = std::get<AxisAnglePoses>(clip.kind).expressions;
  const bool moves = face.size() > 0 && !std::ranges::equal(face.values().subspan(face.row_size()),
                                                            face.values().first(face.size() - face.row_size()));
  return moves ? face.row_size() : 0;
}

class AxisAngleFitter : public Fitter {
 public:
  AxisAngleFitter(const Clip& first, const CorpusOptions& options)
      : takes_face_(options.takes_parts),
        expressions_(takes_face_ ? moving_expressions(first) : 0),
        options_(completed(options.rig, expressions_ > 0, options.takes_parts)),
        rig_(axis_angle_rig(first.values.row_size() / 3 - 1, expressions_, options_.unit_mm.value_or(1),
                            options.skeleton)),
        survey_(options_),
        measured_(!options.skeleton.empty()) {}

  bool suits(const Clip& clip) const override { return !takes_face_ || moving_expressions(clip) == expressions_; }

  void add(const Clip& clip) override {
    Clip rigged = on_rig(clip, rig_, options_.fps.value_or(kUsualFps));
    survey_.add(rigged.skeleton(), rigged.frame_time, rigged.values);
    if (!first_) first_ = std::move(rigged);
  }

  Representation fit(const Logger& logger) override {
    logger.info(concat("axis-angle poses of ", count_text(body_joint_count(rig_), "joint"),
                       ", with trans in metres unless unit_mm is set, on ",
                       measured_ ? "the given skeleton" : "a stand-in skeleton; errors are in degrees"));
    return axis_angle_representation(fit_rig(survey_, *first_, logger), measured_);
  }

 private:
  static RigOptions completed(RigOptions options, bool has_face, bool takes_parts) {
    options.hand_parts &= takes_parts && options.parts.empty();
    if (has_face) options.parts.emplace(kExpressionJoints, 0);
    options.unit_mm = options.unit_mm.value_or(kMmPerMetre);
    return options;
  }

  bool takes_face_;
  int64_t expressions_;
  RigOptions options_;
  Skeleton rig_;
  RigSurvey survey_;
  bool measured_;
  std::optional<Clip> first_;  // on the rig
};

class MeshFitter : public Fitter {
 public:
  explicit MeshFitter(MeshLayout layout) : layout_(std::move(layout)) {}

  void add(const Clip& clip) override {
    const size_t most =
        std::clamp<int64_t>(kMostSampleValues / clip.values.row_size(), kLeastSampled, kMostSampled) * 2;
    for (int64_t t = 0; t < clip.values.rows(); ++t) {
      if (frames_++ % sample_every_ != 0) continue;
      sample_.emplace_back(clip.values.row(t).begin(), clip.values.row(t).end());
      if (sample_.size() < most) continue;
      for (size_t i = 1; i < most / 2; ++i) sample_[i] = std::move(sample_[2 * i]);
      sample_.resize(most / 2);
      sample_every_ *= 2;
    }
  }

  Representation fit(const Logger& logger) override {
    // Each shape costs the model about as much as a frame costs the data, and must fit in the model's header.
    const int64_t room = std::max<int64_t>(1, kMostBasisValues / std::ssize(sample_.front()));
    layout_.set_basis(fit_shape_basis(
        std::move(sample_), std::min(room, std::clamp<int64_t>(frames_ / kFramesPerShape, kLeastShapes, kMostShapes))));
    Representation representation = mesh_representation(std::move(layout_));
    logger.info(representation.features->summary());
    return representation;
  }

 private:
  static constexpr int64_t kMostSampleValues = 1 << 25;
  static constexpr int64_t kLeastSampled = 16;  // frames that are left when a full sample is halved
  static constexpr int64_t kMostSampled = 256;
  static constexpr int64_t kFramesPerShape = 4;
  static constexpr int64_t kLeastShapes = 8;
  static constexpr int64_t kMostShapes = 64;
  static constexpr int64_t kMostBasisValues = 12'000'000;

  MeshLayout layout_;
  std::vector<std::vector<float>> sample_;
  int64_t frames_ = 0;
  int64_t sample_every_ = 1;
};

class ArrayFitter : public Fitter {
 public:
  ArrayFitter(const Clip& first, const fs::path& path, const CorpusOptions& options) {
    const Shape frame_shape = guess_frame_shape(first.values);
    std::optional<ArrayLayout> humanml = humanml_layout(frame_shape);
    if (!options.humanml && path.parent_path().filename() != kFeatureFolder &&
        statistics_in(data_set_root(options.data_root)).empty()) {
      humanml.reset();
    }
    ArrayLayout layout = humanml.value_or(ArrayLayout{frame_shape, kUsualFps});
    layout.source_fps =
        options.rig.fps.value_or(first.frame_time > 0 ? snapped_fps(first.frame_time) : layout.source_fps);
    layout.frame_step = options.frame_step;
    if (options.rig.unit_mm) layout.unit_mm = options.rig.unit_mm;
    layout.key = first.container.key;
    layout.data_format = capture_format_of(path);
    if (element_count(frame_shape) > 3) layout.wrapped_channel = wrapped_channel(path);
    rate_assumed_ = !options.rig.fps && !humanml && layout.data_format.empty() && first.frame_time == 0;
    // Published layouts come with statistics, and their models must see values as those projects' own do.
    if (!layout.has_points() && !humanml && layout.data_format.empty() && layout.width() <= kMostRanges)
      layout.ranges.assign(layout.width(), {HUGE_VALF, -HUGE_VALF});
    if (!layout.ranges.empty()) rotations_.emplace(layout.width());
    layout_ = std::move(layout);
  }

  void add(const Clip& clip) override {
    if (layout_.batch_size(clip.values.shape()) > 0) batch_shape_ = clip.values.shape();
    if (clip.frame_time > 0 && std::exchange(rate_assumed_, false)) layout_.source_fps = snapped_fps(clip.frame_time);
    if (rotations_) rotations_->add(clip.values.values());
    for (int64_t i = 0; i < clip.values.size() && !layout_.ranges.empty(); ++i) {
      auto& [least, most] = layout_.ranges[i % layout_.ranges.size()];
      least = std::min(least, clip.values.data()[i]);
      most = std::max(most, clip.values.data()[i]);
    }
  }

  Representation fit(const Logger& logger) override {
    if (rotations_) layout_.quaternions = rotations_->quaternions();
    Representation representation = array_representation(layout_);
    logger.info(representation.features->summary() + (rate_assumed_ ? " (assumed; fps sets the rate)" : ""));
    if (!batch_shape_.empty()) {
      logger.warn(concat("an array of shape ", shape_text(batch_shape_), " is read as a batch of ",
                         count_text(batch_shape_[0], "clip"), "; if it is one clip, flatten it to [frames, channels]"));
    }
    return representation;
  }

 private:
  static constexpr int64_t kMostRanges = 4096;  // they lie in the header of the model

  ArrayLayout layout_;
  bool rate_assumed_ = false;
  Shape batch_shape_;
  std::optional<RotationSurvey> rotations_;
};

}  // namespace

std::string rig_signature(const Clip& clip) {
  if (clip.is<AxisAnglePoses>()) return concat("poses ", clip.values.row_size());
  if (clip.is<Topology>()) {
    return concat("mesh ", clip.values.row_size(), " ", hash_bytes(bytes_of(std::span(clip.topology().corners))));
  }
  if (clip.is<PlainArray>()) return shape_text(guess_frame_shape(clip.values));
  std::string signature = "skeleton";
  const std::vector<std::string> names = bare_names(clip.skeleton());
  for (size_t j = 0; j < names.size(); ++j) signature += concat("\n", clip.skeleton()[j].parent, " ", names[j]);
  return signature;
}

std::unique_ptr<Fitter> make_fitter(const Clip& first, const fs::path& path, const CorpusOptions& options) {
  if (!options.urdf.empty()) return make_robot_fitter(options);
  if (options.actions) return make_action_fitter(first, options);
  if (first.is<PlainArray>()) {
    return std::make_unique<ArrayFitter>(first, path, options);
  }
  if (options.frame_step != 1) fail_usage("add_frame_cond applies to plain arrays; for other clips set fps");
  if (first.is<AxisAnglePoses>()) return std::make_unique<AxisAngleFitter>(first, options);
  if (first.is<Skeleton>()) {
    RigOptions rig = options.rig;
    rig.morph_part = options.takes_parts;
    rig.hand_parts &= options.takes_parts && rig.parts.empty();
    return std::make_unique<SkeletonFitter>(first, rig);
  }
  return std::make_unique<MeshFitter>(MeshLayout{.topology = first.topology(),
                                                 .extension = first.container.extension,
                                                 .fps = options.rig.fps.value_or(kUsualFps),
                                                 .unit_mm = options.rig.unit_mm});
}

}  // namespace kinetok
