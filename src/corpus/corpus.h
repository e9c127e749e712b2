#pragma once

#include <vector>

#include "base/logger.h"
#include "conversion/figure.h"
#include "corpus/clip_search.h"
#include "corpus/splits.h"
#include "motion/features/rig_survey.h"
#include "representation/representation.h"

namespace kinetok {

/// For robots' actions. The maps are by patterns of channels' names, or by their numbers.
struct ActionOptions {
  std::optional<int64_t> stride;
  std::optional<double> step_rate;
  int64_t discrete_values = 8;
  bool jumps = true;
  std::string channel_names;
  std::map<std::string, double> channel_weights;
  std::map<std::string, double> angles;
  std::map<std::string, double> lower_limits;
  std::map<std::string, double> upper_limits;
};

struct CorpusOptions {
  fs::path data_root;
  fs::path val_root;  // empty: part of `data_root` is held out
  RigOptions rig;
  int64_t frame_step = 1;
  bool skip_bad = false;
  std::string data_format;               // which files of an audio2photoreal folder: "pose" (also if empty) or "face"
  std::string key;                       // which array of a .npz file
  fs::path stats;                        // statistics to use in place of the data's own
  fs::path skeleton;                     // a BVH file with the bone offsets of AMASS-style clips
  fs::path urdf;                         // the robot whose poses the arrays are, if they are that
  std::string quaternion_order;          // of that robot's root: "xyzw" or "wxyz"; empty to detect it
  bool humanml = false;                  // arrays of 263 or 251 values are HumanML3D's or KIT's, wherever they lie
  bool takes_parts = true;               // whether the network can give a face tokens of its own
  bool standard_body = false;            // whether even clips of one rig are retargeted to the standard body
  bool fingers = true;                   // whether the standard body may have features for them
  fs::path joint_map;                    // for clips that are retargeted
  RunClips resumed;                      // the clips that these name keep their split
  std::optional<ActionOptions> actions;  // if arrays are those
  std::string only;                      // the formats to take, as "bvh,glb"; empty for all
  int threads = 0;                       // that read clips; 0 for all CPUs

  /// A resumed run keeps to the formats that it began with.
  ClipSearch search() const;
};

/// The clips of a training run.
struct Corpus {
  std::vector<FoundFile> train;
  std::vector<FoundFile> val;     // empty if there is one clip, whose end is then held out
  Representation representation;  // without `features` until the corpus is surveyed, or is given one
  std::vector<float> mean;        // with `scale`, what the data folder or `stats` dictates; else both are empty
  std::vector<float> scale;
  std::string preset;               // that this kind of data asks for
  std::string key;                  // of the array in .npz files, if the user chose one
  std::vector<float> missing_face;  // stands for a frame without a face; if empty, its clip's mean does
  int64_t unused = 0;               // clips that the data's own splits keep out of training and validation
  /// Set if clips are retargeted to the standard body, with the survey of the folder that those options point to.
  std::optional<ConvertOptions> retargeting;
  std::shared_ptr<const FolderSurvey> survey;

  int64_t size() const { return std::ssize(train) + std::ssize(val); }
  /// Counts through `train`, and then through `val`.
  const FoundFile& file(int64_t index) const {
    return index < std::ssize(train) ? train[index] : val[index - std::ssize(train)];
  }
  /// The indices of at most `count` training clips, in rising order. Names alone choose them, so that the sample stays
  /// nearly the same when clips are added or removed.
  std::vector<int64_t> sample(size_t count) const;

  /// From now on, `bind` binds each clip to the standard body.
  void use_standard_body(const CorpusOptions& options);
  /// In these three, errors leave the file's name to the caller.
  Clip parse(const FoundFile& file) const;
  void bind(Clip& clip) const;
  /// The features of a parsed and bound clip, not normalised.
  TrainingClip training_clip(const FoundFile& file, Clip clip) const;
};

/// With one clip, training uses this many of its first `frames`, and validation its last tenth.
int64_t training_frames_of_only_clip(int64_t frames);

/// Lists the files and reads their statistics. `val` holds those of `val_root`, or else of the data's own
/// validation split. If the data has a training split, `train` is that.
Corpus list_corpus(const CorpusOptions& options, const Logger& logger = {});

class CorpusReader;

/// Reads every listed clip once and reports all that is wrong with them together; then settles the representation,
/// unless the corpus has one, and holds clips out if there are none for validation.
void survey_corpus(Corpus& corpus, const CorpusOptions& options, CorpusReader& reader, const Logger& logger);

}  // namespace kinetok
