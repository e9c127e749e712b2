#include "tasks/lift/data.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "tasks/lift/view_cameras.h"

namespace kinetok::lift {
namespace {

constexpr std::string_view kKeypointPrefix = "data_2d_";
constexpr std::string_view kPosePrefix = "data_3d_";

bool is_pose_file(const fs::path& file) {
  const std::string name = file.filename().string();
  return name.starts_with(kPosePrefix) || name.ends_with("_3d.npy");
}

/// `walk_2d.npy` goes with `walk_3d.npy`, and `data_2d_h36m_gt.npz` with `data_3d_h36m_gt.npz` or `data_3d_h36m.npz`.
fs::path pose_file_for(const fs::path& file) {
  const std::string stem = file.stem().string();
  if (file.string().ends_with("_2d.npy")) return file.parent_path() / concat(stem.substr(0, stem.size() - 2), "3d.npy");
  if (!stem.starts_with(kKeypointPrefix)) {
    fail("it has no 3D poses: expected an array '", kPosesKey, "', or a name such as walk_2d.npy or data_2d_NAME.npz");
  }
  for (std::string name = stem.substr(kKeypointPrefix.size());; name.resize(name.rfind('_'))) {
    fs::path poses = file.parent_path() / concat(kPosePrefix, name, ".npz");
    if (std::error_code ignored; fs::exists(poses, ignored) || name.find('_') == std::string::npos) return poses;
  }
}

/// The indices to take of a file's `points`: all of them if it holds just the chosen ones already.
std::vector<int64_t> points_to_take(const std::vector<int64_t>& chosen, int64_t points, const char* key) {
  if (!chosen.empty() && std::ranges::max(chosen) < points) return chosen;
  if (!chosen.empty() && std::ssize(chosen) != points)
    fail(key, ": index ", std::ranges::max(chosen), " is chosen, and a frame has ", points);
  std::vector<int64_t> all(points);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Array<float> view_poses(const Array<float>& poses, const std::vector<int64_t>& joints, const Quat& turn,
                        double unit_mm) {
  Array<float> result({poses.rows(), std::ssize(joints), 3});
  float* out = result.data();
  double reach = 0;
  for (int64_t t = 0; t < poses.rows(); ++t) {
    const float* frame = poses.row(t).data();
    for (const int64_t joint : joints) {
      const Vec3 metres =
          turn.rotate(Vec3::from(frame + 3 * joint) - Vec3::from(frame + 3 * joints.front())) * (unit_mm / 1000);
      reach = std::max(reach, norm(metres));
      out = std::copy(metres.at.begin(), metres.at.end(), out);
    }
  }
  if (reach > 20 || reach < 0.01) {
    fail("with unit_mm ", unit_mm, ", the farthest joint is ", reach, " m from the root; set unit_mm to the ",
         "millimetres in one unit of the 3D poses");
  }
  return result;
}

/// The cosine between the keypoints, taken from the first, and the same joints' x and y. Near 1 in camera space.
double agreement(const LiftView& view) {
  const int64_t points = view.poses.shape()[1];
  double product = 0;
  double flat_square = 0;
  double deep_square = 0;
  for (int64_t i = 0; i < view.poses.size() / 3; ++i) {
    for (int64_t axis = 0; axis < 2; ++axis) {
      const double flat = view.keypoints.data()[2 * i + axis] - view.keypoints.data()[2 * (i - i % points) + axis];
      const double deep = view.poses.data()[3 * i + axis];
      product += flat * deep;
      flat_square += flat * flat;
      deep_square += deep * deep;
    }
  }
  return product / std::sqrt(flat_square * deep_square + 1e-30);
}

class LiftDataReader {
 public:
  LiftDataReader(const LiftDataOptions& options, const Logger& logger) : options_(options), logger_(logger) {
    if (!options.cameras.empty())
      in_file(options.cameras, [&] { cameras_.emplace(MappedFile(options.cameras).bytes()); });
  }

  /// Adds all of the file's clips, or throws and adds none.
  void add(const FoundFile& file) {
    const MappedFile bytes(file.path);
    const KeypointFile flat =
        parse_keypoints(bytes.bytes(), {.warn = [&](const std::string& text) { warn_once(file, text); }});
    const fs::path pose_path = holds_array(bytes.bytes(), kPosesKey) ? file.path : pose_file_for(file.path);
    const KeypointFile deep = in_file(pose_path, [&] { return parse_poses(MappedFile(pose_path).bytes()); });
    const std::vector<int64_t> keypoints = points_to_take(options_.keypoints, flat.points(), "keypoints");
    const std::vector<int64_t> joints = points_to_take(options_.joints, deep.points(), "joints");
    if (!data_.clips.empty() && (data_.keypoints != std::ssize(keypoints) || data_.joints != std::ssize(joints))) {
      fail("it has ", keypoints.size(), " keypoints and ", joints.size(), " joints; ", data_.clips.front().name,
           " has ", data_.keypoints, " and ", data_.joints);
    }
    const bool same_points = keypoints.size() == joints.size() && flat.layout != "coco" && flat.layout != "mpii";

    std::vector<LiftClip> clips;
    for (const Take& take : flat.takes) {
      const auto poses = std::ranges::find(deep.takes, take.name(), &Take::name);
      if (poses == deep.takes.end()) {
        logger_.warn(concat(file.path, ": ", quote(take.name()), " is left out: ", pose_path, " does not have it"));
        continue;
      }
      const std::string inner = take.name().empty() ? "" : "/" + take.name();
      LiftClip& clip = clips.emplace_back(LiftClip{concat(file.relative, inner),
                                                   take.subject.empty() ? file.path.stem().string() : take.subject,
                                                   file.split, concat(pose_path, inner)});
      const auto join_views = [&] { clip.views = views_for(take, *poses, keypoints, joints); };
      inner.empty() ? join_views() : in_file(quote(take.name()), join_views);
      if (same_points && agreement(clip.views.front()) < 0.5) {
        warn_once(file,
                  "the 3D poses do not line up with the keypoints; they must be in camera space (x right, y down, "
                  "z ahead), or come with a camera file");
      }
    }
    if (clips.empty()) fail("none of its clips is in ", pose_path);
    if (data_.clips.empty()) settle_layout(flat, deep.points(), keypoints, joints);
    std::ranges::move(clips, std::back_inserter(data_.clips));
  }

  LiftData finish() {
    if (sizes_.size() == 1) data_.size = sizes_.front();
    return std::move(data_);
  }

 private:
  void warn_once(const FoundFile& file, const std::string& text) {
    if (warned_.insert(text).second) logger_.warn(concat(file.path, ": ", text));
  }

  void settle_layout(const KeypointFile& flat, int64_t stored_joints, const std::vector<int64_t>& keypoints,
                     const std::vector<int64_t>& joints) {
    data_.keypoints = std::ssize(keypoints);
    data_.joints = std::ssize(joints);
    if (!flat.pairs) return;
    data_.keypoint_pairs = flat.pairs->among(keypoints);
    const std::optional<Pairs> stored = joint_pairs_for(*flat.pairs, flat.layout, flat.points(), stored_joints);
    data_.joint_pairs =
        stored ? stored->among(joints) : joint_pairs_for(*flat.pairs, flat.layout, flat.points(), data_.joints);
  }

  std::vector<LiftView> views_for(const Take& flat, const Take& deep, const std::vector<int64_t>& keypoints,
                                  const std::vector<int64_t>& joints) {
    const size_t count = flat.views.size();
    const std::vector<ViewCamera> cameras = cameras_ ? cameras_->of(flat.subject) : std::vector<ViewCamera>(count);
    if (cameras.size() != count)
      fail("it has ", count_text(count, "view"), ", and the camera file has ", cameras.size());
    if (deep.views.size() != (cameras_ ? 1 : count)) {
      fail("it has ", count_text(count, "view"), " and ", count_text(deep.views.size(), "set"),
           " of 3D poses; expected ",
           "one set for each view in camera space, or one in world space with a camera file (the key 'cameras')");
    }
    std::vector<LiftView> views;
    for (size_t v = 0; v < count; ++v) {
      const Array<float>& poses = deep.views[cameras_ ? 0 : v];
      const int64_t frames = flat.views[v].rows();
      // Some of Human3.6M's videos run on after the motion capture has stopped.
      if (frames < poses.rows() || (frames > poses.rows() && flat.subject.empty()))
        fail("view ", v, " has ", frames, " frames of keypoints and ", poses.rows(), " of 3D poses");
      const std::optional<scene::ImageSize> size = flat.size         ? flat.size
                                                   : cameras[v].size ? cameras[v].size
                                                                     : options_.size;
      views.push_back({screen_keypoints(flat.views[v].slice(0, poses.rows()), keypoints, size),
                       view_poses(poses, joints, cameras[v].world_to_view, options_.unit_mm)});
      if (sizes_.size() < 2 && (sizes_.empty() || sizes_.front() != size)) sizes_.push_back(size);
    }
    return views;
  }

  const LiftDataOptions& options_;
  const Logger& logger_;
  std::optional<ViewCameras> cameras_;
  LiftData data_;
  std::vector<std::optional<scene::ImageSize>> sizes_;  // the first two that differ
  std::set<std::string> warned_;
};

}  // namespace

std::vector<FoundFile> find_keypoint_files(const std::vector<fs::path>& inputs, const Logger& logger) {
  std::vector<FoundFile> files = find_files(inputs, {".npy", ".npz"}, "", logger);
  std::erase_if(files, [](const FoundFile& file) { return is_pose_file(file.path); });
  if (files.empty()) fail(inputs.front(), ": expected 2D keypoints, found only 3D poses");
  return files;
}

bool is_lifting_file(const fs::path& file) {
  if (file.string().ends_with("_2d.npy")) return fs::exists(pose_file_for(file));
  try {
    return extension_of(file) == ".npz" && holds_array(MappedFile(file).bytes(), kKeypointsKey);
  } catch (const Error&) {
    return false;  // whoever reads it next says what is wrong
  }
}

LiftData read_lift_data(const std::vector<FoundFile>& files, const LiftDataOptions& options, const Logger& logger) {
  LiftDataReader reader(options, logger);
  for (const FoundFile& file : files) {
    try {
      in_file(file.path, [&] { reader.add(file); });
    } catch (const Error& error) {
      if (!options.skip_bad) throw;
      logger.warn(concat("skipped ", error.what()));
    }
  }
  LiftData data = reader.finish();
  if (data.clips.empty()) fail("none of the ", count_text(std::ssize(files), "file"), " can be used");
  return data;
}

Array<float> screen_keypoints(const Array<float>& pixels, const std::vector<int64_t>& chosen,
                              std::optional<scene::ImageSize> size) {
  if (!size) fail("the size of the images is not known; give it as WxH (--size, or image_size in training)");
  const std::vector<int64_t> points = points_to_take(chosen, pixels.shape()[1], "keypoints");
  const auto width = static_cast<double>(size->width);
  Array<float> result({pixels.rows(), std::ssize(points), 2});
  float* out = result.data();
  for (int64_t t = 0; t < pixels.rows(); ++t) {
    const float* frame = pixels.row(t).data();
    for (const int64_t point : points) {
      *out++ = (2.0 * frame[2 * point] - width) / width;
      *out++ = (2.0 * frame[2 * point + 1] - size->height) / width;
    }
  }
  return result;
}

}  // namespace kinetok::lift
