#include "clips/corpus.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/random.h"
#include "clips/array_representation.h"
#include "clips/skeleton_representation.h"

namespace kinetok {
namespace {

/// Keeps the files for which `check(clip)` returns, and adds the errors of the others to `problems`.
template <class Check>
void keep_good(std::vector<FoundFile>& files, std::vector<std::string>& problems, const Notes& notes,
               const Check& check) {
  std::erase_if(files, [&](const FoundFile& file) {
    try {
      const std::vector<std::string> warnings = in_file(file.path, [&] { return check(read_clip(file.path)); });
      for (const std::string& warning : warnings) notes.warn(concat(file.path, ": ", warning));
      return false;
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      problems.emplace_back(error.what());
      return true;
    }
  });
}

std::shared_ptr<const Representation> fit_skeleton(Corpus& corpus, const CorpusOptions& options,
                                                   std::vector<std::string>& problems, const Notes& notes) {
  if (options.frame_step != 1) fail_usage("add_frame_cond applies to arrays; for BVH clips set fps");
  RigSurvey survey(options.rig);
  keep_good(corpus.train, problems, notes, [&](Clip clip) {
    for (const int64_t frame : survey.add(clip.skeleton, clip.frame_time, clip.values).jumps()) {
      clip.warnings.push_back(concat("the motion jumps at frame ", frame, "; no window will cross it"));
    }
    return clip.warnings;
  });
  return corpus.train.empty() ? nullptr : std::make_shared<SkeletonRepresentation>(survey.fit(notes));
}

std::shared_ptr<const Representation> fit_array(Corpus& corpus, const CorpusOptions& options,
                                                std::vector<std::string>& problems, const Notes& notes) {
  std::shared_ptr<const Representation> representation;
  keep_good(corpus.train, problems, notes, [&](const Clip& clip) {
    if (!representation) {
      const Shape& shape = clip.values.shape();
      representation = std::make_shared<ArrayRepresentation>(ArrayLayout{
          {shape.begin() + 1, shape.end()}, options.rig.fps.value_or(30), options.frame_step, options.rig.unit_mm});
    }
    return representation->extract(clip).warnings;
  });
  if (representation) notes.info(representation->summary() + (options.rig.fps ? "" : " (assumed; fps sets the rate)"));
  return representation;
}

/// A tenth of the clips, chosen without the run's seed so that runs on one folder can be compared.
void hold_out(Corpus& corpus, const Notes& notes) {
  const int64_t count = std::ssize(corpus.train);
  if (count == 1) {
    notes.info("there is one clip, so its last tenth is held out for validation");
    return;
  }
  const int64_t held = std::max<int64_t>(1, count / 10);
  const std::vector<int64_t> order = permutation(0, count);
  std::vector<FoundFile> train;
  std::vector<std::string> names;
  for (int64_t i = 0; i < count; ++i) {
    if (order[i] < held && names.size() < 10) names.push_back(corpus.train[i].relative.string());
    (order[i] < held ? corpus.val : train).push_back(std::move(corpus.train[i]));
  }
  corpus.train = std::move(train);
  notes.info(
      concat("held out for validation: ", join(names, ", "), held > 10 ? concat(" and ", held - 10, " more") : ""));
}

}  // namespace

std::vector<Array<float>> Corpus::sequences(const FoundFile& file) const {
  return representation->training_sequences(read_clip(file.path));
}

Corpus list_corpus(const CorpusOptions& options) {
  Corpus corpus{find_files({options.data_root}, clip_extensions())};
  // Arrays that lie among BVH clips are derived from them, or something else.
  const auto is_bvh = [](const FoundFile& file) { return extension_of(file.path) == ".bvh"; };
  if (std::ranges::any_of(corpus.train, is_bvh)) std::erase_if(corpus.train, std::not_fn(is_bvh));
  if (options.val_root.empty()) return corpus;

  corpus.val = find_files({options.val_root}, {extension_of(corpus.train.front().path)});
  std::error_code ignored;
  std::set<fs::path> held;
  for (const FoundFile& file : corpus.val) held.insert(fs::weakly_canonical(file.path, ignored));
  const auto is_held = [&](const FoundFile& file) { return held.contains(fs::weakly_canonical(file.path, ignored)); };
  // `val_root` may lie inside `data_root`. If it is all of it, the user means to validate on the training clips.
  if (!std::ranges::all_of(corpus.train, is_held)) std::erase_if(corpus.train, is_held);
  return corpus;
}

void survey_corpus(Corpus& corpus, const CorpusOptions& options, const Notes& notes) {
  std::vector<std::string> problems;
  const auto check = [&](const Clip& clip) { return corpus.representation->extract(clip).warnings; };
  if (corpus.representation) {
    keep_good(corpus.train, problems, notes, check);
  } else {
    const bool skeletons = extension_of(corpus.train.front().path) == ".bvh";
    corpus.representation = (skeletons ? fit_skeleton : fit_array)(corpus, options, problems, notes);
  }
  if (corpus.representation) keep_good(corpus.val, problems, notes, check);

  if (corpus.train.empty() || (!problems.empty() && !options.skip_bad)) {
    fail(join(problems, "\n"), "\n", count_text(std::ssize(problems), "file"), " cannot be used",
         corpus.train.empty() ? ", and none is left to train on" : "; --skip_bad goes on without them");
  }
  for (const std::string& problem : problems) notes.warn("skipped " + problem);
  if (corpus.val.empty()) hold_out(corpus, notes);
}

}  // namespace kinetok
