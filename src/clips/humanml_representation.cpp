#include "clips/humanml_representation.h"

#include "base/json.h"
#include "motion/geometry.h"

namespace kinetok {
namespace {

/// Follows the root through a clip. A frame opens with half the turn to the next frame, the move to it along x and z
/// in that frame's heading, and the root's height. Then comes each other joint's place relative to the ground under
/// the root, in this frame's heading.
class Walker {
 public:
  static Vec3 local(const float* frame, int64_t joint) {
    return joint == 0 ? Vec3{{0, frame[3], 0}} : Vec3::from(frame + 1 + 3 * joint);
  }
  Vec3 world(const float* frame, int64_t joint) const { return place_.apply(local(frame, joint)); }

  void advance(const float* frame) {
    half_turn_ += frame[0];
    place_.rotation = Quat::about(1, -2 * half_turn_);
    place_.translation = place_.apply({{frame[1], 0, frame[2]}});
  }

 private:
  double half_turn_ = 0;
  Transform place_;
};

}  // namespace

std::optional<ArrayLayout> HumanMlRepresentation::usual_layout(const Shape& frame_shape) {
  if (frame_shape == Shape{263}) return ArrayLayout{.frame_shape = frame_shape, .source_fps = 20, .unit_mm = 1000};
  if (frame_shape == Shape{251}) return ArrayLayout{.frame_shape = frame_shape, .source_fps = 12.5, .unit_mm = 1};
  return std::nullopt;
}

HumanMlRepresentation::HumanMlRepresentation(ArrayLayout layout) : ArrayRepresentation(std::move(layout)) {
  if (!usual_layout(this->layout().frame_shape)) fail("expected the 263 features of HumanML3D or the 251 of KIT");
}

Json HumanMlRepresentation::to_json() const {
  Json json = ArrayRepresentation::to_json();
  json["kind"] = kKind;
  return json;
}

std::string HumanMlRepresentation::summary() const {
  return concat(joints() == 22 ? "HumanML3D" : "KIT", " features of ", joints(), " joints, unit_mm ",
                layout().unit_mm.value_or(1), ": ", ArrayRepresentation::summary());
}

std::shared_ptr<const Representation> HumanMlRepresentation::with_unit(double unit_mm) const {
  ArrayLayout changed = layout();
  changed.unit_mm = unit_mm;
  return std::make_shared<HumanMlRepresentation>(changed);
}

Errors HumanMlRepresentation::joint_errors(std::span<const float> a, std::span<const float> b) const {
  const double unit = layout().unit_mm.value_or(1);
  const int64_t frames = std::ssize(a) / features();
  double global = 0;
  double aligned = 0;
  double local = 0;
  double most = 0;
  Walker first;
  Walker second;
  for (int64_t t = 0; t < frames; ++t) {
    const float* x = &a[t * features()];
    const float* y = &b[t * features()];
    const Vec3 root_gap = first.world(x, 0) - second.world(y, 0);
    const Vec3 height_gap = Walker::local(x, 0) - Walker::local(y, 0);
    for (int64_t joint = 0; joint < joints(); ++joint) {
      const Vec3 gap = first.world(x, joint) - second.world(y, joint);
      global += norm(gap);
      most = std::max(most, norm(gap));
      aligned += norm(gap - root_gap);
      local += norm(Walker::local(x, joint) - Walker::local(y, joint) - height_gap);
    }
    first.advance(x);
    second.advance(y);
  }
  const double share = unit / static_cast<double>(frames * joints());
  return {frames,
          {{"global_mean", global * share}, {"aligned_mean", aligned * share}, {"local_mean", local * share}},
          {{"global_max", most * unit}}};
}

Errors HumanMlRepresentation::compare(const Clip& original, const Clip& decoded) const {
  const int64_t size = original.values.size() / std::max<int64_t>(1, batch_size(original.values.shape()));
  Errors errors;
  for (int64_t first = 0; first < original.values.size(); first += size) {
    errors += joint_errors(original.values.values().subspan(first, size), decoded.values.values().subspan(first, size));
  }
  return errors;
}

std::optional<double> HumanMlRepresentation::distance_mm(const Array<float>& a, const Array<float>& b) const {
  return joint_errors(a.values(), b.values()).means.at("local_mean");
}

}  // namespace kinetok
