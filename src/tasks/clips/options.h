#pragma once

#include "config/config.h"
#include "corpus/corpus.h"

namespace kinetok::clips {

/// How clips become features.
struct ClipOptions {
  static constexpr const char* kTopic = "Data";

  RigOptions rig;  // but for its unit, which lifters share
  std::optional<int64_t> nb_joints;
  std::string data_format;
  std::optional<double> add_frame_cond;
  std::string key;
  std::string only;
  std::string cache_dir;
  std::string stats;
  std::string skeleton;
  std::string urdf;
  std::string quaternion_order;
  bool humanml = false;
  bool standard_body = false;
  bool fingers = true;
  int64_t part_levels = 0;
  std::string joint_map;
  std::string body_from;
  double feat_bias = 1;
  std::map<std::string, double> source_weights;

  void declare(KeyList& list);
  int64_t frame_step() const;
};

struct ActionKeys : ActionOptions {
  static constexpr const char* kTopic = "Actions";

  void declare(KeyList& list);
};

struct AugmentOptions {
  static constexpr const char* kTopic = "Loss and augmentation";

  bool mirror = false;
  double mix = 0;
  double mix_minutes = 0;
  double speed_range = 0;
  double habits = 0;
  double amplitude_range = 0;
  double reverse = 0;
  double channel_mix = 0;
  int64_t fit_windows = 24'000;

  void declare(KeyList& list);
};

enum class LossKind : uint8_t { kSmoothL1, kDistance, kJoints };

struct LossOptions {
  static constexpr const char* kTopic = "Loss and augmentation";

  LossKind kind = LossKind::kSmoothL1;
  double drift_weight = 0.2;
  double height_weight = 0.7;
  double foot_weight = 0;
  double speed_weight = 0;
  double seam_weight = 0;

  void declare(KeyList& list);
};

struct PathOptions {
  static constexpr const char* kTopic = "The quantizer";

  int64_t levels = 0;

  void declare(KeyList& list);
};

enum class BestBy : uint8_t { kError, kMotion };

/// What becomes of the trained network.
struct ResultOptions {
  static constexpr const char* kTopic = "The model";

  int64_t val_frames = 16'384;
  BestBy best_by = BestBy::kError;
  std::optional<bool> foot_lock;  // absent: whichever validates better

  void declare(KeyList& list);
};

CorpusOptions corpus_options(const Config& config);

}  // namespace kinetok::clips
