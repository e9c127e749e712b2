#pragma once

#include "train/config.h"
#include "train/lift_file.h"

namespace kinetok::train {

/// The data of a lifter's run.
struct LiftCorpus {
  std::vector<scene::LiftClip> train;
  std::vector<scene::LiftClip> val;
  int64_t keypoints = 0;
  int64_t joints = 0;
  LiftSettings settings;

  std::map<std::string, std::string> fingerprints() const;
};

/// Reads all of it into memory. Every view of a clip is on the same side of the split.
LiftCorpus read_lift_corpus(const Config& config, const Notes& notes);

}  // namespace kinetok::train
