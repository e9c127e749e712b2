#include "tasks/clips/report.h"

#include "files/model_paths.h"
#include "report/clip_page.h"
#include "report/evaluate.h"

namespace kinetok::clips {
namespace {

/// Evenly spread, and few enough to be measured in seconds.
std::vector<FoundFile> spread_sample(const std::vector<FoundFile>& files) {
  constexpr size_t kMostClips = 48;
  constexpr uintmax_t kMostBytes = 64 << 20;
  uintmax_t bytes = 1;
  for (const FoundFile& file : files) {
    std::error_code error;
    const uintmax_t size = fs::file_size(file.path, error);
    bytes += error ? kMostBytes / 8 : size;  // a folder of frames has no size
  }
  const size_t count = std::clamp<size_t>(files.size() * kMostBytes / bytes, 1, std::min(files.size(), kMostClips));
  std::vector<FoundFile> sample(count);
  for (size_t i = 0; i < count; ++i) sample[i] = files[i * files.size() / count];
  return sample;
}

/// Empty unless the shipped model has less error on `files` than the run's `evaluation`, with no more tokens.
std::string shipped_model_note(const Workers& run, const Json& evaluation, const std::vector<FoundFile>& files) {
  const auto* layout = run.tokenizer.representation.layout_if<PoseLayout>();
  if (layout == nullptr || !layout->binding || layout->smpl) return "";
  const Tokenizer shipped = Tokenizer::open(shipped_model());
  const auto own_rate = evaluation["tokens"]["tokens_per_second"].get<double>();
  const int64_t levels = std::min(std::ssize(shipped.model.info().codes),
                                  static_cast<int64_t>(own_rate / shipped.steps_per_second() + 1e-3));
  if (levels == 0) return "";
  std::vector<Job> jobs = make_jobs(files);
  const Json theirs = evaluate({shipped, *make_cpu_engine(shipped.model), run.threads}, jobs, {.levels = levels});
  if (theirs.is_null() || theirs["clips"].size() != evaluation["clips"].size()) return "";
  const auto error_of = [](const Json& figures) { return figures["tokens"]["local_mean"].get<double>(); };
  if (error_of(theirs) >= error_of(evaluation)) return "";
  return concat("the shipped model, humanoid, does better on the held-out clips: ", fixed_text(error_of(theirs), 1),
                " mm at ", number_text(shipped.tokens_per_second(levels)), " tokens a second, against ",
                fixed_text(error_of(evaluation), 1), " mm at ", number_text(own_rate),
                ". Leave -m out to use it, or start from it with train --from humanoid");
}

}  // namespace

Json held_out_page(const fs::path& folder, const CorpusOptions& clips,
                   const std::map<std::string, std::string>& fingerprints, int threads, const Logger& logger) {
  CorpusOptions as_trained = clips;
  as_trained.resumed = fingerprints;
  const Corpus corpus = list_corpus(as_trained);
  const auto used_for = [&](const char* split, std::vector<FoundFile> files) {
    std::erase_if(files,
                  [&](const FoundFile& file) { return !fingerprints.contains(concat(split, "/", file.relative)); });
    return files;
  };
  std::vector<FoundFile> files = used_for("val", corpus.val);
  if (files.empty()) files = used_for("val", corpus.train);
  const bool held_out = !files.empty();
  if (!held_out) files = used_for("train", corpus.train);
  if (files.empty()) fail(clips.data_root, ": the run's clips are no longer there");

  const Tokenizer tokenizer = Tokenizer::open(folder);
  const std::unique_ptr<Engine> engine = make_cpu_engine(tokenizer.model);
  const Workers workers{tokenizer, *engine, threads};
  const EncodeOptions options{.key = clips.key};
  const std::vector<FoundFile> sample = spread_sample(files);
  std::vector<Job> jobs = make_jobs(sample);
  const Json evaluation = evaluate(workers, jobs, options);
  if (evaluation.is_null()) fail(jobs.front().error);
  Json page = clip_page(workers, jobs, options, evaluation);
  page["notes"].push_back(
      held_out
          ? concat("The best checkpoint, on ", jobs.size(), " of ", count_text(std::ssize(files), "held-out clip"), ".")
          : "The best checkpoint, on the run's only clip. It was trained on all but the last tenth.");
  if (const std::string note = held_out ? shipped_model_note(workers, evaluation, sample) : ""; !note.empty()) {
    logger.warn(note);
    page["notes"].push_back(concat("Note that ", note, "."));
  }
  return page;
}

}  // namespace kinetok::clips
