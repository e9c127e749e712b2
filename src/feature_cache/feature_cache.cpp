#include "feature_cache/feature_cache.h"

#include "base/hash.h"
#include "conversion/bind_figure.h"
#include "corpus/preflight.h"
#include "feature_cache/clip_stamp.h"
#include "feature_cache/kept_survey.h"
#include "files/system.h"

namespace kinetok {
namespace {

constexpr std::string_view kSurveyPrefix = "survey-";

/// Another build may take other features, so the program's own bytes count among the settings.
uint64_t hash_of_settings(const Json& settings, const CorpusOptions& options) {
  uint64_t hash = hash_bytes(json_text(settings), hash_bytes(MappedFile(system::own_program()).bytes()));
  for (const fs::path& file : {options.skeleton, options.joint_map})
    hash = hash_bytes(hash_text(file_stamp(file)), hash);
  return hash;
}

float weight_of(const FoundFile& file, const std::map<std::string, double>& weights) {
  std::pair<size_t, double> best{0, 1};
  for (const auto& [pattern, weight] : weights) {
    if (matches_pattern(pattern, file.relative.generic_string())) best = std::max(best, {pattern.size(), weight});
  }
  return static_cast<float>(best.second);
}

void check_patterns(const std::map<std::string, double>& weights, const std::vector<FoundFile>& files) {
  for (const auto& entry : weights) {
    const auto matches = [&](const FoundFile& file) {
      return matches_pattern(entry.first, file.relative.generic_string());
    };
    if (std::ranges::none_of(files, matches)) {
      fail_usage("source_weights: ", quote(entry.first), " matches no training clip; the first is called ",
                 quote(files.front().relative.generic_string()));
    }
  }
}

/// The only clip gives its last frames to validation. A single frame has to serve for both.
void split_only_clip(FeatureSet& features) {
  const int64_t width = features.representation.features->width();
  for (std::span<const float>& run : features.train) {
    const int64_t frames = std::ssize(run) / width;
    const int64_t cut = training_frames_of_only_clip(frames);
    features.val.push_back(run.subspan(std::min(cut, frames - 1) * width));
    run = run.first(cut * width);
  }
}

}  // namespace

class FeatureCache::Reader : public CorpusReader {
 public:
  Reader(const FeatureCache& cache, const std::string& kept_survey, const Logger& logger)
      : cache_(cache), kept_(kept_survey.empty() ? Json() : parse_json(kept_survey)), logger_(logger) {}

  Survey first_survey(Corpus& corpus, const CorpusOptions& options, ParsedClips& parsed) override {
    return renew_survey(kept_, corpus, options, parsed);
  }

  void settle_on(const Survey& survey, const Corpus& corpus) override {
    write_file(store_->folder() / survey_name(cache_), json_text(survey_to_json(survey, corpus)));
  }

  void read_all(const Corpus& corpus, const CorpusOptions& options, ParsedClips& parsed) override {
    if (!corpus.representation.features) {
      CorpusReader::read_all(corpus, options, parsed);
      return;
    }
    // The features of a survey that did not fit all clips are of no further use.
    if (store_) {
      const fs::path outdated = store_->folder();
      store_.reset();
      remove_cache_folder(outdated);
    }
    const Json key{corpus.representation.features->to_json(), corpus.missing_face,
                   corpus.survey ? corpus.survey->verdict() : ""};
    auto folder = std::make_unique<CacheFolder>(cache_.options_.folder, cache_.data_root_,
                                                hash_bytes(json_text(key), cache_.settings_hash_));
    remove_stale_folders(cache_.options_.folder);
    store_ = std::make_unique<ShardStore>(std::move(folder), corpus);
    const int64_t missing = store_->fill(corpus, parsed, options.threads, cache_.options_.progress);
    logger_.info(concat("read ", count_text(missing, "clip"), ", and found ", corpus.size() - missing,
                        " in the feature cache, ", cache_.options_.folder));
    indices_.clear();
    for (int64_t index = 0; index < corpus.size(); ++index) indices_[hash_of_clip(corpus.file(index))] = index;
  }

  ClipReport report(int64_t index) const override {
    return store_ ? store_->report(index) : CorpusReader::report(index);
  }

  /// Gathers the clips that the corpus has kept.
  FeatureSet features(const Corpus& corpus) const {
    FeatureSet result{.representation = representation_from_json(corpus.representation.features->to_json()),
                      .mean = corpus.mean,
                      .scale = corpus.scale,
                      .storage = store_->storage()};
    Moments moments(result.representation.features->width());
    for (int64_t index = 0; index < corpus.size(); ++index) {
      const FoundFile& file = corpus.file(index);
      const bool trains = index < std::ssize(corpus.train);
      const bool is_measured = trains && corpus.mean.empty() && !corpus.val.empty();
      const StoredClip clip = store_->clip(indices_.at(hash_of_clip(file)), is_measured);
      result.fingerprints[concat(trains ? "train/" : "val/", file.relative)] = hash_text(clip.fingerprint);
      std::ranges::copy(clip.runs, std::back_inserter(trains ? result.train : result.val));
      if (is_measured) moments.add(clip.moments);
      if (const auto& weights = cache_.options_.source_weights; !weights.empty())
        result.weights.resize(result.train.size(), weight_of(file, weights));
    }
    if (corpus.val.empty()) {
      split_only_clip(result);
      for (const std::span<const float> run : result.train) moments.add(run);
    }
    if (result.train.empty() || result.val.empty()) fail("the clips hold no frames to train or to validate on");
    if (result.mean.empty()) {
      result.mean.assign(moments.mean.begin(), moments.mean.end());
      result.scale = result.representation.training->scales(moments.variance());
    }
    return result;
  }

  static std::string survey_name(const FeatureCache& cache) {
    return concat(kSurveyPrefix, hash_text(hash_bytes(cache.data_root_.native(), cache.settings_hash_)), ".json");
  }

 private:
  static uint64_t hash_of_clip(const FoundFile& file) { return hash_bytes(file.clip, hash_bytes(file.path.native())); }

  const FeatureCache& cache_;
  Json kept_;
  const Logger& logger_;
  std::unique_ptr<ShardStore> store_;
  std::unordered_map<uint64_t, int64_t> indices_;  // where each clip was in the corpus when it was read
};

FeatureCache::FeatureCache(CorpusOptions corpus_options, CacheOptions options)
    : corpus_options_(std::move(corpus_options)),
      options_(std::move(options)),
      data_root_(fs::absolute(corpus_options_.data_root)),
      settings_hash_(hash_of_settings(options_.settings, corpus_options_)) {
  if (options_.folder.empty()) options_.folder = default_cache();
}

/// The survey lies beside the features that it led to, and so goes when they do. The newest one counts.
std::string FeatureCache::kept_survey() const {
  std::map<fs::file_time_type, fs::path> found;
  std::error_code error;
  for (fs::directory_iterator entry(options_.folder, error), end; !error && entry != end; entry.increment(error)) {
    const fs::path path = entry->path() / Reader::survey_name(*this);
    std::error_code missing;
    if (const fs::file_time_type time = fs::last_write_time(path, missing); !missing) found[time] = path;
  }
  try {
    return found.empty() ? "" : json_text(parse_json(MappedFile(found.rbegin()->second).bytes()));
  } catch (const Error&) {
    return "";  // it is damaged, or has just been removed
  }
}

FeatureSet FeatureCache::read(Corpus corpus, const std::string& kept_survey, const Logger& logger) const {
  check_patterns(options_.source_weights, corpus.train);
  Reader reader(*this, kept_survey, logger);
  try {
    survey_corpus(corpus, corpus_options_, reader, logger);
  } catch (const OutputError& error) {
    throw OutputError(concat(error.what(),
                             "\nThe feature cache takes 4 bytes for each feature of each frame. Make room", " in ",
                             options_.folder, ", or give another folder as --cache_dir."));
  }
  return reader.features(corpus);
}

}  // namespace kinetok
