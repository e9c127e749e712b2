#include "tasks/lift/film_clips.h"

#include <set>

#include "base/limits.h"
#include "clip_io/clip_formats.h"
#include "corpus/finder.h"
#include "files/output_guard.h"
#include "motion/skeleton/resampler.h"
#include "parsers/npy.h"
#include "parsers/npz.h"
#include "scene/camera_tools.h"
#include "tasks/lift/filming.h"
#include "tasks/lift/keypoint_file.h"

namespace kinetok::lift {
namespace {

/// The joints that are filmed: the root, and those that hang from it. They follow it in the skeleton.
std::span<const Joint> filmed_joints(const Skeleton& skeleton, int root) {
  size_t end = root + 1;
  while (end < skeleton.size() && skeleton[end].parent >= root) ++end;
  return std::span(skeleton).subspan(root, end - root);
}

/// [frames, joints, 3], in metres with y up.
Array<float> joint_positions(const Clip& clip, const Cuts& cuts, const Conventions& known, double fps) {
  const std::array<Quat, 3> to_y_up{Quat::about(2, kPi / 2), Quat{}, Quat::about(0, -kPi / 2)};
  const int64_t count = std::ssize(filmed_joints(clip.skeleton(), known.root_joint));
  std::vector<float> values;
  Pose pose;
  Resampler resampler(snapped_fps(clip.frame_time), fps);
  if (resampler.outputs_for(clip.values.rows()) * count * 3 > limits::kClipValues)
    fail("at ", fps, " frames a second it has more than ", limits::kClipValues, " values");
  const auto drain = [&] {
    while (resampler.pop(pose)) {
      to_world(clip.skeleton(), pose);
      for (const Transform& joint : std::span(pose).subspan(known.root_joint, count)) {
        const Vec3 metres = to_y_up[known.up_axis].rotate(joint.translation) * (known.unit_mm / 1000);
        values.insert(values.end(), metres.at.begin(), metres.at.end());
      }
    }
  };
  int64_t end = 0;
  for (const int64_t frames : cuts.segments) {
    end += frames;
    if (end <= cuts.calibration) continue;
    for (int64_t t = end - frames; t < end; ++t) {
      read_pose(clip.skeleton(), known.position_channels, clip.values.row(t), pose);
      resampler.push(pose);
      drain();
    }
    resampler.finish();
    drain();
    resampler.reset();
  }
  const int64_t frames = std::ssize(values) / (3 * count);
  return {{frames, count, 3}, std::move(values)};
}

Vec3 mean_root(const Array<float>& joints) {
  Vec3 sum;
  for (int64_t t = 0; t < joints.rows(); ++t) sum = sum + Vec3::from(joints.row(t).data());
  return sum * (1.0 / joints.rows());
}

/// The arrays that say what the joints are.
ZipMembers describe_joints(const Skeleton& skeleton, int root) {
  std::vector<std::string> names;
  std::vector<int32_t> parents;
  size_t longest = 1;
  for (const Joint& joint : filmed_joints(skeleton, root)) {
    parents.push_back(names.empty() ? -1 : joint.parent - root);
    longest = std::max(longest, names.emplace_back(joint.name).size());
  }
  std::string padded = npy_header(concat("|S", longest), {std::ssize(names)});
  for (const std::string& name : names) padded.append(name).append(longest - name.size(), '\0');
  ZipMembers arrays{{"joint_names", padded}, {"parents", npy_bytes(Array<int32_t>({std::ssize(names)}, parents))}};
  if (const Pairs pairs = pair_by_name(names); !pairs.left.empty()) {
    std::vector<int32_t> sides(pairs.left.begin(), pairs.left.end());
    sides.insert(sides.end(), pairs.right.begin(), pairs.right.end());
    arrays[kSymmetryKey] = npy_bytes(Array<int32_t>({2, std::ssize(pairs.left)}, sides));
  }
  return arrays;
}

struct Shot {
  fs::path source;
  fs::path output;
  Cuts cuts;
};

class Studio {
 public:
  Studio(const Array<float>& cameras, scene::ImageSize size, const FilmOptions& options, const Logger& logger)
      : cameras_(cameras), size_(size), options_(options), logger_(logger), guard_(options.force) {}

  FilmTotals run() {
    RigSurvey survey(options_.rig);
    std::vector<Shot> shots;
    for (Shot& shot : plan()) {
      attempt(shot, [&] {
        const Clip clip = read_clip(shot.source);
        if (!clip.is<Skeleton>()) fail("expected a BVH clip");
        for (const Warning& warning : clip.warnings) logger_.warn(concat(shot.source, ": ", warning.text));
        shot.cuts = survey.add(clip.skeleton(), clip.frame_time, clip.values);
        shots.push_back(shot);
      });
    }
    if (shots.empty()) fail("no clip can be read");
    const PoseLayout layout = survey.fit({.warn = logger_.warn});
    const Conventions& known = layout.conventions;
    logger_.info(concat("unit_mm ", known.unit_mm, " (the skeleton stands ", fixed_text(layout.height_mm, 0),
                        " mm tall), up_axis ", axis_name(known.up_axis), ", root_joint ",
                        quote(layout.body.skeleton[known.root_joint].name), ", position_channels ",
                        name_of(known.position_channels)));
    for (const Shot& shot : shots) attempt(shot, [&] { shoot(shot, known); });
    if (totals_.clips == 0) fail("no clip could be filmed");
    if (outside_ > 0)
      logger_.warn(concat("joints leave the image in ", outside_, " of ", count_text(totals_.views, "view")));
    return totals_;
  }

 private:
  std::vector<Shot> plan() const {
    const std::vector<FoundFile> files = find_files(options_.clips, {".bvh"});
    const bool lone = names_one_file(options_.output, ".npz");
    if (lone && files.size() > 1)
      fail_usage(options_.output, " is one file, and there are ", files.size(), " clips; name a folder");
    std::vector<Shot> shots;
    std::set<fs::path> taken;
    for (const FoundFile& file : files) {
      const fs::path output = lone ? options_.output : (options_.output / file.relative).replace_extension(".npz");
      if (!taken.insert(output).second) fail(file.path, ": another clip is written to ", output, " too");
      guard_.check(output);
      shots.push_back({file.path, output});
    }
    return shots;
  }

  template <class Work>
  void attempt(const Shot& shot, const Work& work) {
    try {
      in_file(shot.source, work);
    } catch (const OutputError&) {
      throw;
    } catch (const Error& error) {
      if (!options_.skip_bad) throw;
      logger_.warn(concat("skipped ", error.what()));
    }
  }

  bool leaves_image(const Array<float>& keypoints) const {
    for (int64_t i = 0; i < keypoints.size(); ++i) {
      if (keypoints.data()[i] < 0 || keypoints.data()[i] > (i % 2 == 0 ? size_.width : size_.height)) return true;
    }
    return false;
  }

  void shoot(const Shot& shot, const Conventions& known) {
    const Clip clip = read_clip(shot.source);
    const double fps = options_.rig.fps.value_or(snapped_fps(clip.frame_time));
    const Array<float> joints = joint_positions(clip, shot.cuts, known, fps);
    Array<float> cameras = options_.along_path ? scene::resample_path(cameras_, joints.rows()) : cameras_;
    if (options_.aim) aim_cameras(cameras, mean_root(joints));
    const int64_t views = options_.along_path ? 1 : cameras.rows();
    if (views * joints.size() > limits::kClipValues)
      fail("its ", views, " views have more than ", limits::kClipValues, " values");

    std::vector<float> keypoints;
    std::vector<float> poses;
    std::vector<float> used;
    const auto append = [](std::vector<float>& all, const Array<float>& more) {
      all.insert(all.end(), more.values().begin(), more.values().end());
    };
    int64_t kept = 0;
    for (int64_t view = 0; view < views; ++view) {
      const Array<float> own = options_.along_path ? cameras : cameras.slice(view, view + 1);
      const std::optional<Footage> footage = film(joints, own, size_);
      if (!footage) continue;
      append(keypoints, footage->keypoints);
      append(poses, footage->poses);
      append(used, own);
      outside_ += leaves_image(footage->keypoints) ? 1 : 0;
      ++kept;
    }
    if (kept == 0) fail("the body gets behind every camera; the world is in metres with y up, and --aim turns them");
    if (kept < views)
      logger_.warn(
          concat(shot.source, ": left out ", count_text(views - kept, "camera"), " that the body gets behind"));

    ZipMembers arrays = describe_joints(clip.skeleton(), known.root_joint);
    const int64_t count = joints.shape()[1];
    arrays[kKeypointsKey] = npy_bytes(Array<float>({kept, joints.rows(), count, 2}, std::move(keypoints)));
    arrays[kPosesKey] = npy_bytes(Array<float>({kept, joints.rows(), count, 3}, std::move(poses)));
    arrays["cameras"] = npy_bytes(Array<float>({std::ssize(used) / scene::kCameraValues, scene::kCameraValues}, used));
    arrays[kImageSizeKey] =
        npy_bytes(Array<int32_t>({2}, {static_cast<int32_t>(size_.width), static_cast<int32_t>(size_.height)}));
    arrays["fps"] = npy_bytes(Array<double>({}, {fps}));
    guard_.write(shot.output, npz_bytes(std::move(arrays)));
    totals_ = {totals_.clips + 1, totals_.views + kept, totals_.frames + kept * joints.rows()};
  }

  const Array<float>& cameras_;
  scene::ImageSize size_;
  const FilmOptions& options_;
  const Logger& logger_;
  OutputGuard guard_;
  FilmTotals totals_;
  int64_t outside_ = 0;  // views
};

}  // namespace

FilmTotals film_clips(const Array<float>& cameras, scene::ImageSize size, const FilmOptions& options,
                      const Logger& logger) {
  return Studio(cameras, size, options, logger).run();
}

}  // namespace kinetok::lift
