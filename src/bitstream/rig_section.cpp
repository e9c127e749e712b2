#include "bitstream/rig_section.h"

#include "base/fail.h"
#include "base/limits.h"

namespace kinetok {
namespace {

/// A byte for each joint says which of its fields follow. The others have their usual values.
enum JointField : uint8_t { kAnchor = 1, kRestTranslation = 2, kRestRotation = 4, kTPose = 8, kTwistShare = 16 };

/// A name is stored as the number of bytes, up to this, that it shares with the name before it, and the rest.
constexpr int64_t kLongestSharedPrefix = 1024;

/// -1 stands for none.
void put_index(ByteWriter& out, int index) { out.put_varint(index + 1); }
int get_index(ByteReader& in, int64_t end) { return static_cast<int>(in.get_count("a joint's index", 0, end) - 1); }

void put_vector(ByteWriter& out, const Vec3& vector) {
  for (const float value : to_offset(vector)) out.put(value);
}
Vec3 get_vector(ByteReader& in) { return {{in.get<float>(), in.get<float>(), in.get<float>()}}; }

void put_quaternion(ByteWriter& out, const Quat& rotation) {
  out.put(static_cast<float>(rotation.w));
  put_vector(out, rotation.v);
}
Quat get_quaternion(ByteReader& in) { return normalized({in.get<float>(), get_vector(in)}); }

void put_axis(ByteWriter& out, UpAxis up) { out.put_varint(up.axis + (up.negative ? 3 : 0)); }
UpAxis get_axis(ByteReader& in) {
  const auto code = static_cast<int>(in.get_count("the up axis", 0, 5));
  return {code % 3, code >= 3};
}

void put_bound_joint(ByteWriter& out, const Joint& joint, const BoundRig::BoundJoint& bound) {
  const auto turns = [](const Quat& rotation) { return norm(rotation.v) > 1e-9; };
  const int fields = (bound.anchor != joint.parent ? kAnchor : 0) |
                     (to_offset(bound.rest.translation) != joint.offset ? kRestTranslation : 0) |
                     (turns(bound.rest.rotation) ? kRestRotation : 0) | (turns(bound.t_pose) ? kTPose : 0) |
                     (bound.twist_share != 0 ? kTwistShare : 0);
  out.put(static_cast<uint8_t>(fields));
  if ((fields & kAnchor) != 0) put_index(out, bound.anchor);
  if ((fields & kRestTranslation) != 0) put_vector(out, bound.rest.translation);
  if ((fields & kRestRotation) != 0) put_quaternion(out, bound.rest.rotation);
  if ((fields & kTPose) != 0) put_quaternion(out, bound.t_pose);
  if ((fields & kTwistShare) != 0) out.put(static_cast<float>(bound.twist_share));
}

BoundRig::BoundJoint get_bound_joint(ByteReader& in, const Joint& joint, int64_t joints) {
  BoundRig::BoundJoint bound{joint.parent, joint.parent, {{}, Vec3::from(joint.offset.data())}};
  const auto fields = in.get<uint8_t>();
  if ((fields & kAnchor) != 0) bound.anchor = get_index(in, joints);
  if ((fields & kRestTranslation) != 0) bound.rest.translation = get_vector(in);
  if ((fields & kRestRotation) != 0) bound.rest.rotation = get_quaternion(in);
  if ((fields & kTPose) != 0) bound.t_pose = get_quaternion(in);
  if ((fields & kTwistShare) != 0) bound.twist_share = in.get<float>();
  return bound;
}

/// Joints come in depth-first order, so a joint's parent is the joint before it or one of that joint's ancestors.
int get_parent(ByteReader& in, const Skeleton& skeleton, int joint) {
  const int parent = get_index(in, joint);
  int depth = 0;
  bool in_order = parent < 0;
  for (int open = joint - 1; open >= 0; open = skeleton[open].parent) {
    in_order |= open == parent;
    depth += open <= parent ? 1 : 0;
  }
  if (!in_order || depth >= limits::kNesting) fail("joint ", joint, " of its rig is out of order or nested too deep");
  return parent;
}

}  // namespace

void put_rig(ByteWriter& out, const ClipRig& rig) {
  const BoundRig::Calibration& calibration = rig.binding.calibration();
  out.put(rig.unit_mm);
  out.put_varint(rig.position_channels == PositionChannels::kAdd ? 1 : 0);
  std::string_view before;
  for (size_t index = 0; index < rig.skeleton.size(); ++index) {
    const Joint& joint = rig.skeleton[index];
    const auto shared = static_cast<size_t>(std::ranges::mismatch(before, joint.name).in1 - before.begin());
    out.put_varint(shared);
    out.put_varint(joint.name.size() - shared);
    out.put_bytes(std::string_view(joint.name).substr(shared));
    before = std::string_view(joint.name).substr(0, kLongestSharedPrefix);
    put_index(out, joint.parent);
    put_bound_joint(out, joint, calibration.joints[index]);
  }
  for (const int index : calibration.map) put_index(out, index);
  put_index(out, calibration.root_bone);
  put_axis(out, calibration.up);
  out.put_varint(calibration.translates_hips ? 1 : 0);
  out.put(calibration.ankle_height);
  out.put(calibration.floor);
}

ClipRig get_rig(ByteReader& in, Body body) {
  Skeleton& skeleton = body.skeleton;
  const int64_t joints = std::ssize(skeleton);
  const auto unit_mm = in.get<double>();
  if (!std::isfinite(unit_mm) || unit_mm <= 0) fail("its rig's unit is ", unit_mm, " mm");
  if (std::ssize(body.held) != channel_count(skeleton)) fail("its rig's reference frame does not fit its channels");
  const bool adds = in.get_count("the position channels' flag", 0, 1) == 1;
  BoundRig::Calibration calibration;
  std::string name;
  for (int index = 0; index < joints; ++index) {
    name.resize(in.get_count("a name's shared prefix", 0, std::min<int64_t>(std::ssize(name), kLongestSharedPrefix)));
    skeleton[index].name = name.append(in.get_bytes(in.get_varint()));
    skeleton[index].parent = get_parent(in, skeleton, index);
    calibration.joints.push_back(get_bound_joint(in, skeleton[index], joints));
  }
  for (int& index : calibration.map) index = get_index(in, joints);
  calibration.root_bone = get_index(in, joints);
  calibration.up = get_axis(in);
  calibration.translates_hips = in.get_count("the hips' flag", 0, 1) == 1;
  calibration.ankle_height = in.get<double>();
  calibration.floor = in.get<double>();
  return {std::move(skeleton), adds ? PositionChannels::kAdd : PositionChannels::kReplace, unit_mm,
          std::move(body.held), BoundRig(std::move(calibration))};
}

}  // namespace kinetok
