#include "clips/features/axis_angle_features.h"

#include "base/json.h"
#include "clips/features/smpl_rig.h"
#include "clips/formats/table.h"

namespace kinetok {
namespace {

void store(const Vec3& vector, float* out) {
  for (int axis = 0; axis < 3; ++axis) out[axis] = static_cast<float>(vector[axis]);
}

}  // namespace

Skeleton axis_angle_rig(int64_t joints, double unit_mm, const fs::path& bvh) {
  Skeleton rig = smpl_skeleton(joints);
  if (!bvh.empty()) {
    in_file(bvh, [&] {
      const Clip given = read_clip(bvh);
      if (!given.is<Skeleton>()) fail("expected a BVH file");
      take_offsets(given.skeleton(), rig);
    });
  }
  for (Joint& joint : rig) {
    scale_offset(joint.offset, kMmPerMetre / unit_mm);
    for (Offset& end_site : joint.end_sites) scale_offset(end_site, kMmPerMetre / unit_mm);
  }
  return rig;
}

Clip on_rig(const Clip& poses, const Skeleton& rig, double usual_fps) {
  const int64_t joints = std::ssize(rig);
  if (!poses.is<AxisAnglePoses>()) fail("expected a .npz file with the arrays 'poses' and 'trans'");
  if (poses.values.row_size() != 3 * joints + 3) {
    fail("another skeleton: expected poses of ", joints, " joints, found ", poses.values.row_size() / 3 - 1);
  }
  const int64_t frames = poses.values.rows();
  Animation animation{rig, poses.frame_time == 0 ? 1 / usual_fps : poses.frame_time, frames};
  const auto vector = [&](int64_t t, int64_t index) {
    return Vec3::from(poses.values.data() + 3 * (t * (joints + 1) + index));
  };
  for (const int number : smpl_order(joints)) {
    Track& track = animation.tracks.emplace_back(Track{std::vector<Quat>(frames)});
    for (int64_t t = 0; t < frames; ++t) track.rotations[t] = from_rotation_vector(vector(t, number));
  }
  for (int64_t t = 0; t < frames; ++t) animation.tracks[0].translations.push_back(vector(t, joints));
  Clip clip = Clip::of(bake(std::move(animation)));
  clip.warnings = poses.warnings;
  if (poses.frame_time == 0) {
    clip.warnings.push_back(
        {Warning::Kind::kAssumedRate, concat("it has no mocap_framerate; ", usual_fps, " fps is assumed")});
  }
  return clip;
}

Clip off_rig(const Clip& rigged, const Container& container) {
  const int64_t joints = std::ssize(rigged.skeleton());
  const std::vector<int> order = smpl_order(joints);
  Clip clip{.values = Array<float>({rigged.values.rows(), 3 * joints + 3}),
            .frame_time = rigged.frame_time,
            .kind = AxisAnglePoses{},
            .container = container};
  Pose pose;
  for (int64_t t = 0; t < clip.values.rows(); ++t) {
    read_pose(rigged.skeleton(), PositionChannels::kReplace, rigged.values.row(t), pose);
    float* frame = clip.values.row(t).data();
    for (int64_t j = 0; j < joints; ++j) store(rotation_vector(pose[j].rotation), frame + int64_t{3} * order[j]);
    store(pose[0].translation, frame + 3 * joints);
  }
  return clip;
}

Json AxisAngleFeatures::to_json() const {
  Json json = SkeletonFeatures::to_json();
  json.update({{"kind", kKind}, {"measured", measured_}});
  return json;
}

std::string AxisAngleFeatures::summary() const {
  return concat("axis-angle poses of ", count_text(std::ssize(layout().body.skeleton), "joint"), " at ", fps(),
                " fps, unit_mm ", layout().conventions.unit_mm, ", up_axis ", axis_name(layout().conventions.up_axis));
}

Extracted AxisAngleFeatures::extract(const Clip& clip) const {
  Extracted extracted = SkeletonFeatures::extract(on_rig(clip, layout().body.skeleton, fps()));
  extracted.framing.container = clip.container;
  return extracted;
}

Clip AxisAngleFeatures::restore(const Array<float>& frames, const Framing& framing, const RootPath& root) const {
  return off_rig(SkeletonFeatures::restore(frames, framing, root), framing.container);
}

Clip AxisAngleFeatures::blank(const Framing& framing) const {
  return off_rig(SkeletonFeatures::blank({framing.segments, framing.frame_time}), framing.container);
}

}  // namespace kinetok
