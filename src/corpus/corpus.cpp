#include "corpus/corpus.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/hash.h"
#include "base/random.h"
#include "conversion/bind_clip.h"
#include "conversion/bind_figure.h"
#include "corpus/data_folders.h"
#include "corpus/preflight.h"
#include "corpus/statistics.h"

namespace kinetok {
namespace {

/// A file of no known format is refused when it is read.
ClipFamily family_of(const FoundFile& file) {
  const ClipFormat* format = find_format(extension_of(file.relative));
  return format == nullptr ? ClipFamily::kArray : format->family;
}

void use_own_splits(const RunClips& resumed, Corpus& corpus) {
  settle_loose_files(corpus.train);
  const bool has_splits = std::ranges::count(corpus.train, "train", &FoundFile::split) > 0;
  for (FoundFile& file : corpus.train) {
    if (std::string earlier = split_in_run(resumed, file); !earlier.empty()) {
      file.split = std::move(earlier);
    } else if (!resumed.empty() && !has_splits) {
      file.split = "train";
    }
  }
  const auto in = [](const char* split) { return [split](const FoundFile& file) { return file.split == split; }; };
  if (std::ranges::none_of(corpus.train, in("train"))) return;
  std::ranges::copy_if(corpus.train, std::back_inserter(corpus.val), in("val"));
  corpus.unused = static_cast<int64_t>(std::erase_if(corpus.train, std::not_fn(in("train")))) - std::ssize(corpus.val);
}

void use_val_root(Corpus& corpus, const CorpusOptions& options, const Logger& logger) {
  corpus.val = find_clips({options.val_root}, options.search(), logger);
  const auto is_val = [](const FoundFile& file) { return file.split == "val"; };
  if (std::ranges::any_of(corpus.val, is_val)) std::erase_if(corpus.val, std::not_fn(is_val));
  std::set<fs::path> held;
  for (const FoundFile& file : corpus.val) held.insert(resolved(file.path));
  const auto is_held = [&](const FoundFile& file) { return held.contains(resolved(file.path)); };
  // `val_root` may lie inside `data_root`. If it is all of it, the user means to validate on the training clips.
  if (!std::ranges::all_of(corpus.train, is_held)) std::erase_if(corpus.train, is_held);
}

/// A mirrored copy of a held-out clip would give the answer away.
void leave_out_twins(const std::vector<FoundFile>& held, const RunClips& resumed, Corpus& corpus,
                     const Logger& logger) {
  std::map<fs::path, fs::path> stems;
  for (const FoundFile& file : held) stems[twin_name(file)] = file.relative.stem();
  const auto is_twin = [&](const FoundFile& file) {
    const auto found = stems.find(twin_name(file));
    return found != stems.end() && found->second != file.relative.stem() && split_in_run(resumed, file).empty();
  };
  const auto first = std::ranges::find_if(corpus.train, is_twin);
  if (first == corpus.train.end() || std::ranges::all_of(corpus.train, is_twin)) return;
  const fs::path name = first->path;
  const auto count = static_cast<int64_t>(std::erase_if(corpus.train, is_twin));
  logger.warn(concat(name, ": it is named as the mirrored twin of a held-out clip, and is not trained on",
                     count > 1 ? concat(" (", count, " clips in all)") : ""));
}

/// Gives frames without a face the mean, which normalising turns into zero. Without one, the clip's own stands in.
void blank_missing_faces(Array<float>& frames, const std::vector<int64_t>& missing, std::vector<float> mean) {
  if (std::ssize(mean) != frames.row_size()) {
    mean.assign(frames.row_size(), 0);
    const auto present = static_cast<float>(frames.rows() - std::ssize(missing));
    for (int64_t t = 0; t < frames.rows(); ++t) {
      if (std::ranges::binary_search(missing, t)) continue;
      for (size_t c = 0; c < mean.size(); ++c) mean[c] += frames.row(t)[c] / present;
    }
  }
  for (const int64_t t : missing) std::ranges::copy(mean, frames.row(t).begin());
}

fs::path statistics_source(const Corpus& corpus, const CorpusOptions& options) {
  if (!options.stats.empty()) return options.stats;
  const bool arrays = std::ranges::count(corpus.train, ClipFamily::kArray, family_of) > 0;
  return arrays ? statistics_in(data_set_root(options.data_root)) : fs::path();
}

/// A tenth of the clips, chosen without the run's seed so that runs on one folder can be compared.
void hold_out(Corpus& corpus, const Logger& logger) {
  constexpr int64_t kMostNamed = 10;
  const int64_t count = std::ssize(corpus.train);
  if (count == 1) {
    logger.info("there is one clip, so its last tenth is held out for validation");
    return;
  }
  const int64_t held = std::max<int64_t>(1, count / 10);
  const std::vector<int64_t> order = permutation(0, count);
  // Mirrored twins go together, unless that would leave nothing.
  std::set<fs::path> twins;
  for (int64_t i = 0; i < count; ++i) {
    if (order[i] < held) twins.insert(twin_name(corpus.train[i]));
  }
  const auto is_twin = [&](const FoundFile& file) { return twins.contains(twin_name(file)); };
  if (std::ranges::all_of(corpus.train, is_twin)) twins.clear();
  std::vector<FoundFile> train;
  std::vector<std::string> names;
  for (int64_t i = 0; i < count; ++i) {
    const bool is_held = order[i] < held || is_twin(corpus.train[i]);
    if (is_held && std::ssize(names) < kMostNamed) names.push_back(corpus.train[i].relative.string());
    (is_held ? corpus.val : train).push_back(std::move(corpus.train[i]));
  }
  const int64_t more = std::ssize(corpus.val) - std::ssize(names);
  corpus.train = std::move(train);
  logger.info(concat("held out for validation: ", join(names, ", "), more > 0 ? concat(" and ", more, " more") : ""));
}

std::string preset_for(const std::vector<FoundFile>& files) {
  if (family_of(files.front()) == ClipFamily::kMesh) return "mesh";
  return 2 * std::ranges::count(files, ClipFamily::kTable, family_of) >= std::ssize(files) ? "actions" : "motion";
}

}  // namespace

int64_t training_frames_of_only_clip(int64_t frames) {
  return std::max<int64_t>(1, frames - std::max<int64_t>(1, frames / 10));
}

void Corpus::use_standard_body(const CorpusOptions& options) {
  retargeting = {
      .unit_mm = options.rig.unit_mm, .skeleton = options.skeleton, .joint_map = read_joint_map(options.joint_map)};
  if (options.rig.up_axis) retargeting->up_axis = UpAxis::parse(*options.rig.up_axis);
  std::vector<FoundFile> files;
  for (const int64_t index : sample(FolderSurvey::kMostClips)) files.push_back(train[index]);
  const auto read_file = [files](size_t i) { return read_clip(files[i].path, {.name = files[i].clip}); };
  survey = std::make_shared<const FolderSurvey>(files.size(), read_file, *retargeting);
  retargeting->folder = survey.get();
}

std::vector<int64_t> Corpus::sample(size_t count) const {
  std::vector<std::pair<uint64_t, int64_t>> ranked;
  ranked.reserve(train.size());
  for (const FoundFile& own : train) ranked.emplace_back(hash_bytes(own.relative.generic_string()), ranked.size());
  std::ranges::sort(ranked);
  std::vector<int64_t> indices(std::min(count, ranked.size()));
  for (size_t i = 0; i < indices.size(); ++i) indices[i] = ranked[i].second;
  std::ranges::sort(indices);
  return indices;
}

Clip Corpus::parse(const FoundFile& file) const {
  return read_clip(file.path, {key, representation.source.key, file.clip});
}

void Corpus::bind(Clip& clip) const {
  if (!retargeting) return;
  bind_clip(clip, standard_body_binding(), *retargeting);
  // The standard body needs no unit, and a folder's rigs are too many to list their joints for each.
  std::erase_if(clip.warnings, [](const Warning& warning) {
    return warning.kind == Warning::Kind::kUnitInDoubt || warning.kind == Warning::Kind::kMatched;
  });
}

TrainingClip Corpus::training_clip(const FoundFile& file, Clip clip) const {
  if (capture_format_of(file.path) == "face") {
    blank_missing_faces(clip.values, missing_face_frames(file.path, clip.values.rows()), missing_face);
  }
  return representation.training->training_clip(clip);
}

ClipSearch CorpusOptions::search() const {
  std::set<std::string> earlier;
  for (const auto& [name, hash] : resumed) earlier.insert(extension_of(name));
  return {.only = only.empty() ? join({earlier.begin(), earlier.end()}, ",") : only,
          .data_format = data_format,
          .npz_is_array = !key.empty()};
}

Corpus list_corpus(const CorpusOptions& options, const Logger& logger) {
  if (!options.data_format.empty() && options.data_format != "pose" && options.data_format != "face") {
    fail_usage("data_format is ", quote(options.data_format), "; expected pose or face");
  }
  Corpus corpus{.train = find_clips({options.data_root}, options.search(), logger), .key = options.key};
  std::vector<FoundFile> held;
  std::ranges::copy_if(corpus.train, std::back_inserter(held),
                       [](const FoundFile& file) { return file.split == "val" || file.split == "test"; });
  if (held.size() == corpus.train.size()) held.clear();
  use_own_splits(options.resumed, corpus);
  if (!options.val_root.empty()) use_val_root(corpus, options, logger);
  if (options.val_root != options.data_root) held.insert(held.end(), corpus.val.begin(), corpus.val.end());
  leave_out_twins(held, options.resumed, corpus, logger);
  corpus.preset = options.urdf.empty() ? preset_for(corpus.train) : "motion";
  if (const fs::path source = statistics_source(corpus, options); !source.empty()) {
    Statistics statistics = read_statistics(source, options.data_format);
    corpus.missing_face = statistics.mean;
    corpus.mean = std::move(statistics.mean);
    corpus.scale = std::move(statistics.scale);
  }
  return corpus;
}

void survey_corpus(Corpus& corpus, const CorpusOptions& options, CorpusReader& reader, const Logger& logger) {
  const std::string advice = advice_on_formats(corpus.train);
  // The principal shapes of meshes are part of the model, so they must not see the clips that validate it.
  if (corpus.val.empty() && corpus.size() > 1 && family_of(corpus.train.front()) == ClipFamily::kMesh)
    hold_out(corpus, logger);
  const Preflight found = preflight(corpus, options, reader, logger);
  const std::vector<std::string>& problems = found.problems;
  if (found.clips > 0) logger.info(found.summary());
  if (corpus.train.empty() || (!problems.empty() && !options.skip_bad)) {
    fail(join(problems, "\n"), "\n", count_text(std::ssize(problems), "file"), " cannot be used",
         corpus.train.empty() ? ", and none is left to train on" : "; --skip_bad goes on without them",
         advice.empty() ? "" : "\n" + advice);
  }
  for (const std::string& problem : problems) logger.warn("skipped " + problem);
  if (corpus.unused > 0)
    logger.info(concat("left out ", count_text(corpus.unused, "clip"), " in neither the train nor the val split"));
  if (corpus.val.empty()) hold_out(corpus, logger);
  if (const fs::path source = statistics_source(corpus, options); !source.empty()) {
    if (std::ssize(corpus.mean) != corpus.representation.features->width()) {
      fail(source, ": expected statistics for the clips' ", corpus.representation.features->width(),
           " features, found ", corpus.mean.size());
    }
    logger.info(concat("statistics from ", source));
  }
}

}  // namespace kinetok
