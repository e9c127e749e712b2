#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kinetok/base/array.h"

namespace kinetok {

/// One column of a frame. Rotations are in degrees.
enum class Channel : uint8_t { kXPosition, kYPosition, kZPosition, kXRotation, kYRotation, kZRotation };

constexpr std::array<std::string_view, 6> kChannelNames{"Xposition", "Yposition", "Zposition",
                                                        "Xrotation", "Yrotation", "Zrotation"};

inline int axis_of(Channel channel) { return static_cast<int>(channel) % 3; }
inline bool is_rotation(Channel channel) { return channel >= Channel::kXRotation; }
inline std::string_view name_of(Channel channel) { return kChannelNames[static_cast<int>(channel)]; }

using Offset = std::array<float, 3>;

struct Joint {
  std::string name;
  int parent = -1;
  Offset offset{};
  std::vector<Channel> channels;  // each at most once
  std::vector<Offset> end_sites;

  bool operator==(const Joint&) const = default;
};

/// Joints in depth-first order, so a parent comes before its children.
using Skeleton = std::vector<Joint>;

inline int64_t channel_count(const Skeleton& skeleton) {
  int64_t count = 0;
  for (const Joint& joint : skeleton) count += std::ssize(joint.channels);
  return count;
}

struct Bvh {
  Skeleton skeleton;
  double frame_time = 0;  // seconds
  Array<float> frames;    // [frames, channels]
};

/// Faults that lose nothing are added to `warnings`. Errors give the line.
Bvh parse_bvh(std::string_view text, std::vector<std::string>& warnings);

std::string bvh_text(const Skeleton& skeleton, double frame_time, const Array<float>& frames);

}  // namespace kinetok
