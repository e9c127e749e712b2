#include "clip_io/bvh_file.h"

#include "base/fail.h"
#include "parsers/bvh.h"

namespace kinetok {
namespace {

static_assert(kBvhChannels == kChannelNames, "a channel keeps its number on the way in and out");

/// Between `BvhJoint` and a baked `Joint`.
template <class To, class From>
std::vector<To> converted_joints(const std::vector<From>& joints) {
  std::vector<To> result;
  for (const From& joint : joints) {
    To& own = result.emplace_back(To{joint.name, joint.parent, joint.offset, {}, joint.end_sites});
    for (const auto channel : joint.channels)
      own.channels.push_back(static_cast<typename decltype(own.channels)::value_type>(channel));
  }
  return result;
}

}  // namespace

Clip read_bvh_clip(const fs::path& path, const ClipChoice& /*choice*/) {
  return parse_bvh_clip(MappedFile(path).bytes());
}

Clip parse_bvh_clip(std::string_view text) {
  std::vector<std::string> faults;
  Bvh bvh = parse_bvh(text, faults);
  Clip clip{std::move(bvh.frames), bvh.frame_time, converted_joints<Joint>(bvh.joints)};
  for (std::string& fault : faults) clip.warnings.push_back({Warning::Kind::kFileFault, std::move(fault)});
  return clip;
}

std::string bvh_clip_text(const Clip& clip) {
  return bvh_text(converted_joints<BvhJoint>(clip.skeleton()), clip.frame_time, clip.values);
}

void write_bvh_clip(const fs::path& path, const Clip& clip, const FileWriter& write) {
  if (!clip.is<Skeleton>()) fail(path, ": only a model trained on BVH clips can write BVH; write .npy instead");
  write(path, bvh_clip_text(clip));
}

}  // namespace kinetok
