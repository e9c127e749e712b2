#include "corpus/robot_fitter.h"

#include "base/fail.h"
#include "features/robot_rows.h"
#include "features/urdf_robot.h"

namespace kinetok {
namespace {

/// What the clips look like if their quaternions have one order.
struct OrderEvidence {
  explicit OrderEvidence(const RigOptions& options) : survey(options) {}

  RigSurvey survey;
  std::optional<RowFormat> format;
  double uprightness = 0;  // summed over frames
  double forward_travel = 0;
};

class RobotFitter : public Fitter {
 public:
  explicit RobotFitter(const CorpusOptions& options)
      : robot_(read_robot(options.urdf)),
        given_order_(options.quaternion_order),
        given_fps_(options.rig.fps),
        orders_{OrderEvidence(rig_options(options)), OrderEvidence(rig_options(options))} {}

  void add(const Clip& clip) override {
    RobotRows rows(robot_, clip);
    rate_assumed_ |= rows.frame_time == 0 && !given_fps_;
    open_frames_ += rows.order_is_open ? static_cast<double>(rows.values.rows()) : 0;
    for (OrderEvidence& order : orders_) {
      const Clip skeletal = on_robot(robot_, rows, given_fps_.value_or(kUsualFps));
      order.survey.add(skeletal.skeleton(), skeletal.frame_time, skeletal.values);
      // Files without names need the format to be theirs. Those with names are read by them.
      if (!order.format || rows.format.names.empty()) order.format = rows.format;
      if (!rows.order_is_open) continue;
      order.uprightness += rows.uprightness() * static_cast<double>(rows.values.rows());
      order.forward_travel += rows.forward_travel();
      rows.put_w_first();
    }
  }

  Representation fit(const Logger& logger) override {
    OrderEvidence& order = orders_[is_w_first() ? 1 : 0];
    for (int joint = 0; joint < std::ssize(robot_.skeleton); ++joint) order.survey.assume_turning(joint);
    PoseLayout layout = order.survey.fit({});
    robot_.format = order.format.value_or(RowFormat{});
    layout.robot = std::make_shared<const Robot>(robot_);
    Representation representation = robot_representation(layout);
    logger.info(representation.features->summary() + (rate_assumed_ ? " (the rate is assumed; fps sets it)" : ""));
    return representation;
  }

 private:
  RigOptions rig_options(const CorpusOptions& options) const {
    if (options.actions)
      fail_usage("--urdf makes the rows a skeleton; use --config motion_lm or motion, and not actions");
    RigOptions rig = options.rig;
    rig.unit_mm = kMmPerMetre;
    rig.up_axis = "z";
    rig.root_joint = robot_.skeleton.front().name;
    rig.position_channels = "replace";
    rig.skip_frames = rig.skip_frames.value_or(0);
    return rig;
  }

  /// A robot is mostly upright. One that never turns is so in both orders, but in one it walks backwards.
  bool is_w_first() const {
    constexpr double kClearUprightness = 0.1;
    constexpr double kClearMetres = 1;
    if (!given_order_.empty() || open_frames_ == 0) return given_order_ == "wxyz";
    const auto& [w_last, w_first] = orders_;
    const double lead = (w_first.uprightness - w_last.uprightness) / open_frames_;
    if (std::abs(lead) > kClearUprightness) return lead > 0;
    if (w_first.forward_travel > kClearMetres && w_last.forward_travel < -kClearMetres) return true;
    if (w_last.forward_travel > kClearMetres && w_first.forward_travel < -kClearMetres) return false;
    fail(
        "the clips do not show whether the root's quaternion is x, y, z, w or w, x, y, z; give --quaternion_order xyzw "
        "or wxyz");
  }

  Robot robot_;
  std::string given_order_;
  std::optional<double> given_fps_;
  std::array<OrderEvidence, 2> orders_;  // w last, and w first
  double open_frames_ = 0;               // of the clips that do not name their order
  bool rate_assumed_ = false;
};

}  // namespace

std::unique_ptr<Fitter> make_robot_fitter(const CorpusOptions& options) {
  return std::make_unique<RobotFitter>(options);
}

}  // namespace kinetok
