#include "report/samples.h"

#include <algorithm>
#include <numeric>

#include "clip_io/array_file.h"
#include "corpus/fitter.h"
#include "features/skeleton_features.h"
#include "motion/humanml/humanml.h"
#include "parsers/npy.h"

namespace kinetok {
namespace {

bool holds_tokens(const fs::path& path) {
  return extension_of(path) == ".ktk" || extension_of(path) == ".json" || extension_of(path) == ".txt" ||
         (extension_of(path) == ".npy" && parse_npy(MappedFile(path).bytes()).type.is_integer());
}

/// The items of a batch; or the clip itself.
std::vector<Clip> unbatched(Clip clip, const Representation& representation) {
  const auto* arrays = representation.layout_if<ArrayLayout>();
  if (arrays == nullptr || arrays->batch_size(clip.values.shape()) == 0) return {std::move(clip)};
  std::vector<Clip> items;
  for (int64_t item = 0; item < clip.values.rows(); ++item) {
    items.push_back(clip.slice(item, item + 1));
    items.back().values.reshape({clip.values.shape().begin() + 1, clip.values.shape().end()});
  }
  return items;
}

std::vector<Sample> samples_of(const std::vector<Clip>& clips, const Representation& representation,
                               const std::string& name, std::optional<double> unit_mm) {
  std::vector<Sample> samples;
  for (const Clip& clip : clips) {
    std::vector<int64_t> frames(clip.values.rows());
    std::iota(frames.begin(), frames.end(), 0);
    const Drawing drawing = drawing_of(representation, clip, unit_mm);
    samples.push_back({clips.size() > 1 ? concat(name, " ", samples.size()) : name, drawing.layout,
                       clip.frame_time > 0 ? clip.frame_time : 1 / representation.source.fps,
                       drawing.points(clip, frames)});
  }
  return samples;
}

}  // namespace

std::vector<Job> SampleReader::find(const std::vector<fs::path>& inputs, const Logger& logger) const {
  std::vector<FoundFile> files =
      find_clips(inputs, {.only = options_.only, .together = KindsTogether::kAllAndTokens}, logger);
  keep_animation(options_.animation, files);
  return make_jobs(std::move(files));
}

Clip SampleReader::read_own(const FoundFile& file) const {
  return read_clip(file.path, {"", tokenizer_.representation.source.key, file.clip});
}

/// The model knows the rate and the unit of its arrays, which their files do not say.
bool SampleReader::suits_model(const Clip& clip) const {
  const auto* arrays = tokenizer_.representation.layout_if<ArrayLayout>();
  if (tokenizer_.representation.robot() != nullptr) return clip.is<PlainArray>();
  return arrays != nullptr && clip.is<PlainArray>() && guess_frame_shape(clip.values.shape()) == arrays->frame_shape;
}

Representation SampleReader::fit(std::span<Clip> clips, const fs::path& path) const {
  constexpr double kHumanMlFps = 20;
  CorpusOptions corpus{.rig = {.unit_mm = options_.unit_mm, .fps = options_.fps}, .takes_parts = false};
  if (clips.front().is<PlainArray>()) {
    const Shape frame_shape = guess_frame_shape(clips.front().values.shape());
    if (std::optional<ArrayLayout> layout = humanml_layout(frame_shape)) {
      layout->source_fps = options_.fps.value_or(layout->source_fps);
      return array_representation(*layout);
    }
    if (frame_shape == Shape{humanml::kJoints, 3}) corpus.rig.fps = options_.fps.value_or(kHumanMlFps);
  }
  const std::unique_ptr<Fitter> fitter = make_fitter(clips.front(), path, corpus);
  for (Clip& clip : clips) {
    if (fitter->suits(clip)) fitter->add(clip);
  }
  return fitter->fit({});
}

void SampleReader::survey(std::span<const Job> jobs) {
  constexpr size_t kMostSurveyed = 16;
  std::map<std::string, std::pair<fs::path, std::vector<Clip>>> rigs;
  for (size_t i = 0; i < jobs.size(); i += (jobs.size() + kMostSurveyed - 1) / kMostSurveyed) {
    try {
      if (holds_tokens(jobs[i].input.path)) continue;
      Clip clip = read_own(jobs[i].input);
      if (suits_model(clip)) continue;
      auto& [path, clips] = rigs[rig_signature(clip)];
      path = jobs[i].input.path;
      clips.push_back(std::move(clip));
    } catch (const Error&) {
      continue;  // `read` reports it
    }
  }
  for (auto& [signature, rig] : rigs) {
    if (!rigs_.contains(signature)) rigs_[signature] = in_file(rig.first, [&] { return fit(rig.second, rig.first); });
  }
}

std::vector<Sample> SampleReader::decode(DecodeBatch batch, const std::string& name) const {
  decode_batches({tokenizer_, *make_cpu_engine(tokenizer_.model), 1}, {&batch, 1}, /*normalized=*/false);
  const Restorer restorer(tokenizer_, options_.decode);
  std::vector<Clip> clips;
  for (size_t item = 0; item < batch.clips.size(); ++item) {
    for (Clip& clip : unbatched(restorer.restore(batch, item, /*as_array=*/false), tokenizer_.representation))
      clips.push_back(std::move(clip));
  }
  return samples_of(clips, tokenizer_.representation, name, options_.unit_mm);
}

std::vector<Sample> SampleReader::read(Job& job) {
  const std::string name = fs::path(job.input.relative).replace_extension().string();
  if (holds_tokens(job.input.path)) {
    DecodeBatch batch = tokens_.read(job.input.path);
    job.warnings = batch.warnings;
    return decode(std::move(batch), name);
  }
  Clip clip = read_own(job.input);
  job.warnings = clip.warnings;
  std::erase_if(job.warnings, [](const Warning& warning) { return warning.kind == Warning::Kind::kDropped; });
  const Representation representation = [&] {
    if (suits_model(clip)) return tokenizer_.representation;
    const std::scoped_lock lock(mutex_);
    const std::string signature = rig_signature(clip);
    if (!rigs_.contains(signature)) rigs_[signature] = fit({&clip, 1}, job.input.path);
    return rigs_[signature];
  }();
  return samples_of(unbatched(std::move(clip), representation), representation, name, options_.unit_mm);
}

double ground_of(const Sample& sample) {
  constexpr size_t kQuartile = 4;
  const int up = sample.layout["up"];
  const int64_t root = sample.layout["root"];
  std::vector<double> lowest(sample.points.rows(), HUGE_VAL);
  for (int64_t t = 0; t < sample.points.rows(); ++t) {
    for (int64_t point = root; point < sample.points.shape()[1]; ++point)
      lowest[t] = std::min<double>(lowest[t], sample.points.row(t)[3 * point + up]);
  }
  std::ranges::sort(lowest);
  return lowest[lowest.size() / kQuartile];
}

}  // namespace kinetok
