#include "clips/axis_angle_representation.h"

#include "base/json.h"
#include "clips/pose_chart.h"
#include "clips/smpl_rig.h"

namespace kinetok {
namespace {

void store(const Vec3& vector, float* out) {
  for (int axis = 0; axis < 3; ++axis) out[axis] = static_cast<float>(vector[axis]);
}

/// The inverse of `on_rig`.
Clip off_rig(const Clip& rigged, const Container& container) {
  const int64_t joints = std::ssize(rigged.skeleton);
  const std::vector<int> order = smpl_order(joints);
  Clip clip{.values = Array<float>({rigged.values.rows(), 3 * joints + 3}),
            .frame_time = rigged.frame_time,
            .axis_angle = true,
            .container = container};
  Pose pose;
  for (int64_t t = 0; t < clip.values.rows(); ++t) {
    read_pose(rigged.skeleton, PositionChannels::kReplace, rigged.values.row(t), pose);
    float* frame = clip.values.row(t).data();
    for (int64_t j = 0; j < joints; ++j) store(rotation_vector(pose[j].rotation), frame + int64_t{3} * order[j]);
    store(pose[0].translation, frame + 3 * joints);
  }
  return clip;
}

class AxisAngleChart : public PoseChart {
 public:
  AxisAngleChart(const PoseLayout& layout, const Body& body, std::span<const float> reference, double unit_mm)
      : PoseChart(layout, body, reference, unit_mm), layout_(layout) {}

  Array<double> measure(const Clip& clip) override { return PoseChart::measure(rigged(clip)); }
  Clip rebuild(const Array<double>& coordinates, Clip like) override {
    return off_rig(PoseChart::rebuild(coordinates, rigged(like)), like.container);
  }

 private:
  Clip rigged(const Clip& clip) const { return on_rig(clip, layout_.body.skeleton, layout_.fps); }

  const PoseLayout& layout_;
};

}  // namespace

Skeleton axis_angle_rig(int64_t joints, double unit_mm, const fs::path& bvh) {
  Skeleton rig = smpl_skeleton(joints);
  if (!bvh.empty()) {
    in_file(bvh, [&] {
      const Skeleton given = read_clip(bvh).skeleton;
      if (given.empty()) fail("expected a BVH file");
      take_offsets(given, rig);
    });
  }
  const auto rescale = [&](Offset& offset) { store(Vec3::from(offset.data()) * (1000 / unit_mm), offset.data()); };
  for (Joint& joint : rig) {
    rescale(joint.offset);
    std::ranges::for_each(joint.end_sites, rescale);
  }
  return rig;
}

Clip on_rig(const Clip& poses, const Skeleton& rig, double usual_fps) {
  const int64_t joints = std::ssize(rig);
  if (!poses.axis_angle) fail("expected a .npz file with the arrays 'poses' and 'trans'");
  if (poses.values.row_size() != 3 * joints + 3) {
    fail("another skeleton: expected poses of ", joints, " joints, found ", poses.values.row_size() / 3 - 1);
  }
  Clip clip{Array<float>({poses.values.rows(), channel_count(rig)}), poses.frame_time, rig, poses.warnings};
  if (clip.frame_time == 0) {
    clip.frame_time = 1 / usual_fps;
    clip.warnings.push_back(concat("it has no mocap_framerate; ", usual_fps, " fps is assumed"));
  }
  const std::vector<int> order = smpl_order(joints);
  std::vector<float> channels(clip.values.row_size());
  Pose pose(joints);
  for (int64_t t = 0; t < poses.values.rows(); ++t) {
    const float* frame = poses.values.row(t).data();
    for (int64_t j = 0; j < joints; ++j)
      pose[j].rotation = from_rotation_vector(Vec3::from(frame + int64_t{3} * order[j]));
    pose[0].translation = Vec3::from(frame + 3 * joints);
    write_pose(rig, PositionChannels::kReplace, pose, channels);
    std::ranges::copy(channels, clip.values.row(t).begin());
  }
  return clip;
}

AxisAngleRepresentation::AxisAngleRepresentation(PoseLayout layout, bool measured)
    : SkeletonRepresentation(std::move(layout)), unit_mm_(this->layout().conventions.unit_mm) {
  if (measured) measured_on_ = this->layout().body.skeleton;
}

std::shared_ptr<const Representation> AxisAngleRepresentation::with_skeleton(const fs::path& bvh) const {
  auto copy = std::make_shared<AxisAngleRepresentation>(*this);
  copy->measured_on_ = axis_angle_rig(std::ssize(layout().body.skeleton), unit_mm_, bvh);
  return copy;
}

std::shared_ptr<const Representation> AxisAngleRepresentation::with_unit(double unit_mm) const {
  auto copy = std::make_shared<AxisAngleRepresentation>(*this);
  copy->unit_mm_ = unit_mm;
  return copy;
}

Json AxisAngleRepresentation::to_json() const {
  Json json = SkeletonRepresentation::to_json();
  json.update({{"kind", kKind}, {"measured", !measured_on_.empty()}});
  return json;
}

std::string AxisAngleRepresentation::summary() const {
  return concat("axis-angle poses of ", count_text(std::ssize(layout().body.skeleton), "joint"), " at ", fps(),
                " fps, unit_mm ", layout().conventions.unit_mm, ", up_axis ", axis_name(layout().conventions.up_axis));
}

Extracted AxisAngleRepresentation::extract(const Clip& clip) const {
  Extracted extracted = SkeletonRepresentation::extract(on_rig(clip, layout().body.skeleton, fps()));
  extracted.framing.container = clip.container;
  return extracted;
}

Clip AxisAngleRepresentation::restore(const Array<float>& frames, const Framing& framing, const RootPath& root) const {
  return off_rig(SkeletonRepresentation::restore(frames, framing, root), framing.container);
}

std::unique_ptr<Chart> AxisAngleRepresentation::chart(const Framing& framing, std::span<const float> reference) const {
  Body body = layout().body;
  if (framing.body) body.held = framing.body->held;
  return std::make_unique<AxisAngleChart>(layout(), body, reference, unit_mm_);
}

Clip AxisAngleRepresentation::blank(const Framing& framing) const {
  return off_rig(SkeletonRepresentation::blank({framing.segments, framing.frame_time}), framing.container);
}

void AxisAngleRepresentation::check_unit() const {
  if (measured_on_.empty())
    fail_usage("--max_error is in millimetres, and needs a model that was trained with --skeleton");
}

Errors AxisAngleRepresentation::compare(const Clip& original, const Clip& decoded) const {
  if (!measured_on_.empty()) {
    return SkeletonRepresentation::with_unit(unit_mm_)->compare(on_rig(original, measured_on_, fps()),
                                                                on_rig(decoded, measured_on_, fps()));
  }
  const int64_t joints = std::ssize(layout().body.skeleton);
  Errors errors;
  for (int64_t t = 0; t < original.values.rows(); ++t) {
    const auto vector = [&](const Clip& clip, int64_t j) { return Vec3::from(&clip.values.row(t)[3 * j]); };
    double sum = 0;
    double most = 0;
    for (int64_t j = 0; j < joints; ++j) {
      const Quat gap = from_rotation_vector(vector(original, j)).inverse() * from_rotation_vector(vector(decoded, j));
      const double degrees = norm(rotation_vector(gap)) / kRadiansPerDegree;
      sum += degrees;
      most = std::max(most, degrees);
    }
    const double root_mm = norm(vector(original, joints) - vector(decoded, joints)) * unit_mm_;
    errors += {
        1, {{"rotation_mean", sum / static_cast<double>(joints)}, {"root_mean_mm", root_mm}}, {{"rotation_max", most}}};
  }
  return errors;
}

std::optional<double> AxisAngleRepresentation::distance_mm(const Array<float>& a, const Array<float>& b) const {
  return measured_on_.empty() ? std::nullopt : SkeletonRepresentation::distance_mm(a, b);
}

}  // namespace kinetok
