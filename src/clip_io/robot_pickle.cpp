#include "clip_io/robot_pickle.h"

#include <algorithm>

#include "base/fail.h"
#include "base/limits.h"
#include "clip_io/array_file.h"

namespace kinetok {
namespace {

/// The root's position, its quaternion as x, y, z, w, and the joints: first by GMR's names, and then by ASAP's.
using RobotKeys = std::array<const char*, 3>;
constexpr std::array kRobotKeys{RobotKeys{"root_pos", "root_rot", "dof_pos"},
                                RobotKeys{"root_trans_offset", "root_rot", "dof"}};

const RobotKeys* robot_keys_among(const std::vector<std::string>& keys) {
  const auto has = [&](const char* key) { return std::ranges::count(keys, key) > 0; };
  for (const RobotKeys& own : kRobotKeys) {
    if (std::ranges::all_of(own, has)) return &own;
  }
  return nullptr;
}

/// The keys of the dicts that hold a motion. The file's own is "".
std::vector<std::string> motion_dicts(const Pth& pth) {
  if (robot_keys_among(pth.keys()) != nullptr) return {""};
  std::vector<std::string> dicts = pth.keys();
  std::erase_if(dicts, [&](const std::string& key) { return robot_keys_among(pth.keys(key)) == nullptr; });
  return dicts;
}

}  // namespace

bool holds_robot_motion(const Pth& pth) { return !motion_dicts(pth).empty(); }

Clip read_robot_motion(Pth& pth, const std::string& key) {
  const std::vector<std::string> dicts = motion_dicts(pth);
  const bool is_chosen = std::ranges::count(dicts, key) > 0;
  if (dicts.size() > 1 && !is_chosen)
    fail("it holds ", dicts.size(), " motions: ", quote(join(dicts, ", ")), "; choose with --key");
  const std::string& dict = is_chosen ? key : dicts.front();
  std::vector<Array<float>> parts;
  for (const char* name : *robot_keys_among(pth.keys(dict))) {
    const Array<float>& part = parts.emplace_back(pth.numbers(name, dict).value_or(Array<float>()));
    const int64_t width = parts.size() < 3 ? 2 + std::ssize(parts) : part.row_size();
    if (part.size() == 0 || part.shape().size() < 2 || part.rows() != parts.front().rows() || part.row_size() != width)
      fail(quote(name), ": expected an array with ", width, " values for each frame, found shape ",
           shape_text(part.shape()));
  }
  Clip clip{.channel_names = {"root_x", "root_y", "root_z", "root_qx", "root_qy", "root_qz", "root_qw"}};
  for (int64_t joint = 0; joint < parts.back().row_size(); ++joint) clip.channel_names.push_back(concat("dof_", joint));
  clip.values = Array<float>({parts.front().rows(), std::ssize(clip.channel_names)});
  float* out = clip.values.data();
  for (int64_t t = 0; t < clip.values.rows(); ++t) {
    for (const Array<float>& part : parts) out = std::ranges::copy(part.row(t), out).out;
  }
  check_frames(clip.values);
  if (const std::optional<Array<float>> fps = pth.numbers("fps", dict); fps && fps->size() == 1) {
    const double rate = fps->data()[0];
    if (std::isnan(rate) || rate < limits::kMinFps || rate > limits::kMaxFps)
      fail("'fps': expected a frame rate, found ", rate);
    clip.frame_time = 1 / rate;
  }
  return clip;
}

}  // namespace kinetok
