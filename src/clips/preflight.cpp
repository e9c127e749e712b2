#include "clips/preflight.h"

#include <algorithm>

#include "base/fail.h"
#include "clips/data_folders.h"
#include "clips/fitter.h"
#include "clips/formats/array_file.h"
#include "motion/resampler.h"

namespace kinetok {
namespace {

/// What is kept of a clip once it has been read.
struct Seen {
  std::string problem;
  const std::string* rig = nullptr;  // its signature
  int64_t frames = 0;
  double frame_time = 0;
  std::vector<Warning> warnings;
};

class Inspection {
 public:
  Inspection(Corpus& corpus, const CorpusOptions& options) : corpus_(corpus), options_(options) {}

  Preflight run(const Notes& notes) {
    std::vector<Seen> train(corpus_.train.size());
    const std::string* chosen = corpus_.representation.features ? nullptr : fit(train, notes);
    std::vector<Seen> val(corpus_.representation.features ? corpus_.val.size() : 0);
    for (size_t i = 0; i < train.size(); ++i) {
      if (train[i].problem.empty() && (chosen == nullptr || train[i].rig != chosen)) train[i] = check(corpus_.train[i]);
    }
    for (size_t i = 0; i < val.size(); ++i) val[i] = check(corpus_.val[i]);
    keep_good(corpus_.train, train, notes);
    keep_good(corpus_.val, val, notes);
    result_.rigs = std::ssize(rigs_);
    return std::move(result_);
  }

 private:
  struct Rig {
    std::unique_ptr<Fitter> fitter;
    int64_t clips = 0;
  };

  /// `use(clip, rig)` throws if the clip cannot be used.
  template <class Use>
  Seen look(const FoundFile& file, const Use& use) {
    try {
      return in_file(file.path, [&] {
        Clip clip = corpus_.read(file);
        auto& [signature, rig] = *rigs_.try_emplace(rig_signature(clip)).first;
        use(clip, rig);
        if (capture_format_of(file.path) == "face") missing_face_frames(file.path, clip.values.rows());
        const int64_t frames = clip.is<PlainArray>()
                                   ? clip.values.size() / element_count(guess_frame_shape(clip.values.shape()))
                                   : clip.values.rows();
        return Seen{{}, &signature, frames, clip.frame_time, std::move(clip.warnings)};
      });
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      return {error.what()};
    }
  }

  Seen check(const FoundFile& file) {
    return look(file, [&](Clip& clip, Rig& /*rig*/) {
      clip.warnings = corpus_.representation.features->extract(clip).warnings;
    });
  }

  /// Returns the signature of the rig that most clips have; of the earliest, if several do.
  const std::string* fit(std::vector<Seen>& seen, const Notes& notes) {
    for (size_t i = 0; i < seen.size(); ++i) {
      seen[i] = look(corpus_.train[i], [&](Clip& clip, Rig& rig) {
        if (!rig.fitter) rig.fitter = make_fitter(clip, corpus_.train[i].path, options_);
        rig.fitter->add(clip);
        ++rig.clips;
      });
    }
    const auto share = [&](const Seen& clip) { return clip.rig == nullptr ? 0 : rigs_[*clip.rig].clips; };
    const auto best = std::ranges::max_element(seen, {}, share);
    if (best == seen.end() || best->rig == nullptr) return nullptr;
    corpus_.representation = rigs_[*best->rig].fitter->fit(notes);
    return best->rig;
  }

  void keep_good(std::vector<FoundFile>& files, const std::vector<Seen>& seen, const Notes& notes) {
    std::vector<FoundFile> good;
    for (size_t i = 0; i < seen.size(); ++i) {
      if (!seen[i].problem.empty()) {
        result_.problems.push_back(seen[i].problem);
        continue;
      }
      for (const Warning& warning : seen[i].warnings) notes.warn(concat(files[i].path, ": ", warning.text));
      const double rate = seen[i].frame_time > 0 ? snapped_fps(seen[i].frame_time) : corpus_.representation.source.fps;
      ++result_.clips;
      ++result_.clips_at_rate[rate];
      result_.frames += seen[i].frames;
      result_.seconds += static_cast<double>(seen[i].frames) / rate;
      good.push_back(std::move(files[i]));
    }
    files = std::move(good);
  }

  Corpus& corpus_;
  const CorpusOptions& options_;
  std::map<std::string, Rig> rigs_;  // by signature
  Preflight result_;
};

}  // namespace

std::string Preflight::summary() const {
  std::vector<std::string> rates;
  rates.reserve(clips_at_rate.size());
  for (const auto& [rate, count] : clips_at_rate) rates.push_back(concat(count, " at ", rate, " fps"));
  return concat(count_text(clips, "clip"), " (", join(rates, ", "), "), ", count_text(frames, "frame"), ", ",
                fixed_text(seconds, 1), " s, ", count_text(rigs, "rig"));
}

Preflight preflight(Corpus& corpus, const CorpusOptions& options, const Notes& notes) {
  return Inspection(corpus, options).run(notes);
}

}  // namespace kinetok
