#pragma once

#include "base/limits.h"
#include "config/keys.h"

namespace kinetok::lift {

/// The keys that only the training of a lifter reads.
struct LiftOptions {
  static constexpr const char* kTopic = "Lifting";

  std::vector<int64_t> filter_widths{3, 3, 3};
  bool causal = false;

  std::vector<int64_t> keypoints;
  std::vector<int64_t> joints;
  std::string image_size;
  bool flip = true;
  std::vector<int64_t> keypoints_left;
  std::vector<int64_t> keypoints_right;
  std::vector<int64_t> joints_left;
  std::vector<int64_t> joints_right;

  double dropout = 0;
  double keypoint_noise = 0;
  std::string val_subjects;
  std::string cameras;

  void declare(KeyList& list) {
    const Allowed index{0, limits::kJoints - 1};
    list.kind = KeyKind::kModel;
    list.add("filter_widths", filter_widths,
             "the odd widths of the lifter's convolutions; their product is the frames that a pose depends on",
             {1, 9999});
    list.add("causal", causal, "a pose depends on no later frame");

    list.kind = KeyKind::kFeatures;
    list.add("keypoints", keypoints, "indices of the 2D keypoints to use; by default all", index);
    list.add("joints", joints, "indices of the 3D joints to use, the root first; by default all", index);
    list.add("image_size", image_size, "the image's size in pixels as WxH, where the data does not say");
    list.add("flip", flip, "train on mirrored copies too, and average a pose with its mirrored copy's");
    list.add("keypoints_left", keypoints_left,
             "indices of the left keypoints, among those used; by default from the data", index);
    list.add("keypoints_right", keypoints_right, "indices of the right keypoints, in the order of keypoints_left",
             index);
    list.add("joints_left", joints_left, "indices of the left joints, among those used; by default from the data",
             index);
    list.add("joints_right", joints_right, "indices of the right joints, in the order of joints_left", index);

    list.kind = KeyKind::kTraining;
    list.add("dropout", dropout, "the share of activations that training drops", {0, 0.99});
    list.add("keypoint_noise", keypoint_noise, "noise on training keypoints, as a share of the image's width", {0, 1});
    list.add("val_subjects", val_subjects, "name patterns of the subjects to validate on, as 'S9,S11'");

    list.kind = KeyKind::kLocal;
    list.add("cameras", cameras, "the camera file, if the 3D poses are in world space", {.is_path = true});
  }
};

}  // namespace kinetok::lift
