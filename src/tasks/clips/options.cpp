#include "tasks/clips/options.h"

#include "base/limits.h"
#include "graph/path.h"
#include "nn/architectures/options.h"
#include "train/options.h"

namespace kinetok::clips {

void ClipOptions::declare(KeyList& list) {
  list.kind = KeyKind::kModel;
  list.add("nb_joints", nb_joints, "features in a frame, which is only checked against the data",
           {.least = 1, .most = 1e9, .data_decides = true});
  list.add("part_levels", part_levels,
           "levels of each hand, and of each of parts without a number; 0 for a quarter of depth",
           {0, limits::kLevels});
  list.kind = KeyKind::kFeatures;
  list.add("up_axis", rig.up_axis, "the axis that points up: x, y or z; detected by default",
           {.choices = {"x", "y", "z"}});
  list.add("root_joint", rig.root_joint, "the joint that travels; detected by default");
  list.add("position_channels", rig.position_channels,
           "whether BVH position channels replace OFFSET or add to it; detected by default",
           {.choices = {"replace", "add"}});
  list.add("fps", rig.fps, "the model's frame rate, to which clips are resampled; for arrays, the rate that they have",
           {limits::kMinFps, limits::kMaxFps});
  list.add("skip_frames", rig.skip_frames, "calibration frames to leave out at each clip's start; detected by default",
           {0, limits::kFrames});
  list.add("joint_weights", rig.joint_weights, "factors on joints' errors, by name pattern, as '*Finger*=20,Head=2'",
           {1e-3, 1e6});
  list.add("parts", rig.parts, "joints that get tokens of their own, with their levels, as 'LeftHand*=8,RightHand*'",
           {.least = 0, .most = limits::kLevels, .implied = 0});
  list.add("hand_parts", rig.hand_parts, "without parts, each hand whose fingers move gets tokens of its own");
  list.add("standard_body", standard_body,
           "retarget clips of one rig to the standard body too, as those of several rigs are");
  list.add("fingers", fingers, "on the standard body, fingers that move in some clips are features");
  list.add("data_format", data_format, "what to read from an audio2photoreal folder: pose or face",
           {.choices = {"pose", "face"}});
  list.add("add_frame_cond", add_frame_cond, "1 keeps every 30th frame of an array", {0, 1});
  list.add("key", key, "the array to read from each .npz");
  list.add("humanml", humanml, "arrays are the features of HumanML3D or KIT, though not in that data set's layout");
  list.add("feat_bias", feat_bias,
           "divides the Std.npy of HumanML3D's root and foot contacts, so that they count for more", {1e-3, 1e3});
  list.kind = KeyKind::kTraining;
  list.add("source_weights", source_weights,
           "how often an epoch passes over some clips, by patterns of their paths in data_root, as 'hands/*=8'",
           {1e-3, 1e3});
  list.kind = KeyKind::kLocal;
  list.add("only", only, "the formats to take from the folders, as 'bvh,glb'; by default all");
  list.add("cache_dir", cache_dir, "the folder of the feature cache; by default ~/.cache/kinetok/features",
           {.is_path = true});
  list.add("joint_map", joint_map, "a JSON file that corrects how joints are matched to the standard body",
           {.is_path = true});
  list.add("body_from", body_from,
           "a model of the standard body, whose tokens stay as they are while hands are trained",
           {.is_path = true, .is_model = true});
  list.add("stats", stats, "a file or folder with the features' mean and scale, in place of measuring them",
           {.is_path = true});
  list.add("skeleton", skeleton, "a BVH file with the bone lengths of AMASS-style clips", {.is_path = true});
  list.add("urdf", urdf, "a robot's URDF file, if rows are its root's position and quaternion, and its joints",
           {.is_path = true});
  list.add("quaternion_order", quaternion_order, "of a robot's root, if the clips do not show it",
           {.choices = {"xyzw", "wxyz"}});
}

int64_t ClipOptions::frame_step() const {
  constexpr int64_t kFramesPerKeyframe = 30;  // in audio2photoreal, whose guide poses come once a second
  if (add_frame_cond.value_or(0) != 0 && add_frame_cond != 1.0) fail_usage("add_frame_cond: expected 0, 1 or null");
  return add_frame_cond == 1.0 ? kFramesPerKeyframe : 1;
}

void ActionKeys::declare(KeyList& list) {
  constexpr double kLargest = 1e30;
  list.kind = KeyKind::kFeatures;
  list.add("channel_names", channel_names, "the channels' names with commas between, where the files have none");
  list.add("channel_weights", channel_weights,
           "factors on channels' errors, by name pattern or number, as 'wrist*=2,0=0.5'", {1e-3, 1e3});
  list.add("discrete_values", discrete_values, "a channel with at most so many values decodes to exactly those",
           {0, 1024});
  list.add("jumps", jumps, "two tokens carry each jump of a stepped channel, and each channel that leaves its range");
  list.add("angles", angles,
           "channels that wrap around though the episodes do not show it, with their period if it is not 2 pi, as "
           "'yaw,3=360'",
           {.least = 1e-6, .most = kLargest, .implied = 2 * kPi});
  list.add("lower_limits", lower_limits, "decoded values are clamped from below, as '*=-1'", {-kLargest, kLargest});
  list.add("upper_limits", upper_limits, "decoded values are clamped from above, as '*=1,gripper=0.08'",
           {-kLargest, kLargest});
}

void AugmentOptions::declare(KeyList& list) {
  list.kind = KeyKind::kTraining;
  list.add("mirror", mirror, "swap left and right in half of the windows, if the rig is symmetric");
  list.add("mix", mix, "share of windows that are blended with another", {0, 1});
  list.add("mix_minutes", mix_minutes, "mix falls as the data grows, to half with so many minutes of it; 0 for never");
  list.add("speed_range", speed_range, "half of a skeleton's windows play faster or slower, by up to this share",
           {0, 0.5});
  list.add("habits", habits,
           "share of the standard body's windows whose spine, collars, hands and feet are bent as on other rigs",
           {0, 1});
  list.add("channel_mix", channel_mix,
           "how much an array's channels vary apart from each other, by swaps between windows and by offsets",
           {0, 0.5});
  list.add("amplitude_range", amplitude_range,
           "half of an array's windows move further or less far from their mean, by up to this share", {0, 10});
  list.add("reverse", reverse,
           "share of an array's windows that play backwards, and the share that are negated about their mean", {0, 1});
  list.add("fit_windows", fit_windows, "windows that pca and the first codes are fitted to", {1, 1e9});
}

void LossOptions::declare(KeyList& list) {
  list.kind = KeyKind::kTraining;
  list.add_choice(
      "loss", kind,
      "what is minimised: smooth_l1 of the features; distance, how far the body is moved; or joints, the MPJPE",
      {"smooth_l1", "distance", "joints"});
  list.add("loss_foot", foot_weight,
           "with loss joints: the weight of the ground speed of planted joints (foot skating)");
  list.add("loss_speed", speed_weight,
           "with loss joints: the weight of each joint travelling as far as in the original");
  list.add("loss_seam", seam_weight,
           "with loss joints: the weight of the joints' acceleration being alike in every frame of a step");
  list.add("drift_weight", drift_weight,
           "the weight of the root's path against the pose, in pca and the losses distance and joints", {1e-3, 1e3});
  list.add("height_weight", height_weight,
           "the weight of the root's height against the pose, in pca and the losses distance and joints", {1e-3, 1e3});
}

void PathOptions::declare(KeyList& list) {
  list.kind = KeyKind::kModel;
  list.add("path_levels", levels, "levels that hold the root's path: columns 2, 4, 8 and so on, as far as depth goes",
           {0, kMostPathLevels});
}

void ResultOptions::declare(KeyList& list) {
  list.kind = KeyKind::kTraining;
  list.add("val_frames", val_frames, "validation takes a fixed sample of the held-out clips, of about so many frames",
           {1, 1e12});
  list.add_choice("best_by", best_by,
                  "what the best checkpoint has least of: error; or motion, which counts seams and jitter too",
                  {"error", "motion"});
  list.add("foot_lock", foot_lock,
           "the model holds a skeleton's planted feet still when it decodes; by default, if that validates better");
}

CorpusOptions corpus_options(const Config& config) {
  const auto data = config.read<train::DataOptions>();
  const auto clips = config.read<ClipOptions>();
  CorpusOptions options;
  options.data_root = data.data_root;
  options.val_root = data.val_root;
  options.skip_bad = data.skip_bad;
  options.rig = clips.rig;
  options.rig.unit_mm = config.read<train::WindowOptions>().unit_mm;
  // From a copy, so that these keys count as used only if the architecture reads them.
  if (const auto steps = Config(config).read<nn::StepOptions>(); !steps.stride) options.rig.step_rate = steps.step_rate;
  options.frame_step = clips.frame_step();
  options.data_format = clips.data_format;
  options.key = clips.key;
  options.only = clips.only;
  options.standard_body = clips.standard_body;
  options.fingers = clips.fingers;
  options.joint_map = clips.joint_map;
  options.humanml = clips.humanml;
  options.stats = clips.stats;
  options.skeleton = clips.skeleton;
  options.urdf = clips.urdf;
  options.quaternion_order = clips.quaternion_order;
  options.takes_parts =
      config.read<train::ArchOptions>().arch != "temporal_vertex" && config.read<train::ArchOptions>().arch != "momask";
  if (config.read<train::ArchOptions>().arch == "chunked") {
    const auto steps = config.read<nn::StepOptions>();
    ActionOptions& actions = options.actions.emplace(config.read<ActionKeys>());
    actions.stride = steps.stride;
    actions.step_rate = steps.step_rate;
  }
  return options;
}

}  // namespace kinetok::clips
