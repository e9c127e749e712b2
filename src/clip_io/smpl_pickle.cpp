#include <algorithm>

#include "base/fail.h"
#include "clip_io/robot_pickle.h"
#include "clip_io/smpl_file.h"
#include "parsers/npy.h"
#include "parsers/pth.h"

namespace kinetok {
namespace {

/// The keys of the dicts inside the file's own that hold poses.
std::vector<std::string> inner_pose_dicts(const Pth& pth) {
  std::vector<std::string> keys = pth.keys();
  std::erase_if(keys, [&](const std::string& key) { return key.empty() || !are_pose_keys(pth.keys(key)); });
  return keys;
}

/// The key of the dict to read the poses from; empty for the file's own.
std::string choose_pose_dict(const Pth& pth, const std::string& asked) {
  std::vector<std::string> inner = inner_pose_dicts(pth);
  if (std::ranges::count(inner, asked) > 0) return asked;
  if (are_pose_keys(pth.keys())) return "";
  if (inner.empty())
    fail("expected a dict of SMPL poses, such as 'poses' and 'trans', found ", quote(join(pth.keys(), ", ")));
  if (!asked.empty()) fail("it has no poses under ", quote(asked), ", but under ", quote(join(inner, ", ")));
  // Trackers save one motion twice: in the world, and as the camera sees it.
  const auto is_in_world = [](const std::string& key) {
    return matches_pattern("*global*", key) || matches_pattern("*world*", key);
  };
  if (std::ranges::count_if(inner, is_in_world) == 1) return *std::ranges::find_if(inner, is_in_world);
  if (inner.size() > 1) fail("several dicts hold poses: ", quote(join(inner, ", ")), "; choose with --key");
  return inner.front();
}

}  // namespace

bool holds_pickled_poses(const fs::path& path) {
  try {
    const MappedFile file(path);
    const Pth pth(file.bytes(), /*or_pickle=*/true);
    return are_pose_keys(pth.keys()) || !inner_pose_dicts(pth).empty() || holds_robot_motion(pth);
  } catch (const Error&) {
    return false;  // `inspect` lists it among the files that are not clips
  }
}

Clip read_pickled_poses(const fs::path& path, const ClipChoice& choice) {
  const MappedFile file(path);
  Pth pth(file.bytes(), /*or_pickle=*/true);
  if (holds_robot_motion(pth)) return read_robot_motion(pth, choice.key);
  const std::string dict = choose_pose_dict(pth, choice.key);
  // The outer dict's entries, such as the frame rate, count where the inner one has none of that name.
  std::map<std::string, std::string> dict_of;
  for (const std::string& key : pth.keys(dict)) dict_of.emplace(key, dict);
  for (const std::string& key : pth.keys()) {
    if (key != dict) dict_of.emplace(key, "");
  }
  PoseEntries entries;
  for (const auto& [key, owner] : dict_of) entries.keys.push_back(key);
  entries.numbers = [&](const std::string& key) {
    std::optional<Array<float>> values = pth.numbers(key, dict_of.at(key));
    if (!values) fail("expected a tensor or a NumPy array");
    return std::move(*values);
  };
  entries.npy_file = [&](const std::string& key) -> std::string {
    if (const std::optional<std::string> text = pth.text(key, dict_of.at(key)); text && !text->empty())
      return npy_header(concat("|S", text->size()), {}) + *text;
    try {
      const std::optional<Array<float>> values = pth.numbers(key, dict_of.at(key));
      return values ? npy_bytes(*values) : "";
    } catch (const Error&) {
      return "";  // an array of strings or objects, which is then named as dropped
    }
  };
  return read_poses(std::move(entries));
}

}  // namespace kinetok
