#include "report/clip_page.h"

#include "base/bytes.h"
#include "codec/segments.h"
#include "jobs/encode_files.h"
#include "parsers/base64.h"
#include "report/drawing.h"
#include "report/evaluate.h"
#include "report/playback.h"

namespace kinetok {
namespace {

/// The error that ranks clips. For a body it is the one without drift, which would only put long clips first.
std::string ranking_error(const Json& errors) {
  for (const char* name : {"scaled_rms", "local_mean", "rotation_mean", "point_mean"}) {
    if (errors.contains(name)) return name;
  }
  return "value_mean";
}

/// The token steps that `frames` lie in, each once, and for each frame its place among them.
Json tokens_under(const Tokenizer& tokenizer, const EncodeState& clip, std::span<const int64_t> frames) {
  const std::vector<int64_t>& segments = clip.extracted.metadata.segments;
  const std::vector<int64_t> counts = tokenizer.representation.features->feature_counts(clip.extracted.metadata);
  const std::vector<int64_t> step_counts = tokenizer.step_counts(clip.extracted.metadata);
  std::vector<int64_t> steps;
  std::vector<size_t> columns;
  std::vector<int32_t> ids;
  size_t segment = 0;
  int64_t frames_before = 0;
  int64_t steps_before = 0;
  for (const int64_t frame : frames) {
    for (; frame >= frames_before + segments[segment]; ++segment) {
      frames_before += segments[segment];
      steps_before += step_counts[segment];
    }
    const double seconds = static_cast<double>(frame - frames_before) * clip.extracted.metadata.frame_time;
    const int64_t feature =
        std::min<int64_t>(std::llround(seconds * tokenizer.representation.features->fps()), counts[segment] - 1);
    const int64_t step = steps_before + feature / tokenizer.model.info().stride;
    if (steps.empty() || steps.back() != step) {
      steps.push_back(step);
      ids.insert(ids.end(), clip.tokens.row(step).begin(), clip.tokens.row(step).end());
    }
    columns.push_back(steps.size() - 1);
  }
  return {{"levels", clip.tokens.row_size()},
          {"steps", steps},
          {"columns", columns},
          {"ids", to_base64(bytes_of(std::span(ids)))}};
}

}  // namespace

Json clip_playback(const Workers& workers, const FoundFile& file, const EncodeOptions& options,
                   const std::set<int64_t>& curve, std::optional<double> unit_mm, int64_t bytes) {
  const Tokenizer& tokenizer = workers.tokenizer;
  EncodeState clip = tokenize_file(workers, file, options, TokenForm::kKtk, /*keep_source=*/true);
  decode_encoded(workers, {&clip, 1});
  const ClipMetadata& metadata = clip.extracted.metadata;
  const int64_t levels = clip.tokens.row_size();
  const auto alone = [&](const Tokens& tokens, const Array<float>& decoded) {
    return tokenizer.restore({tokens, metadata}, decoded, clip.extracted.root);
  };

  const Drawing drawing = drawing_of(tokenizer.representation, clip.source, unit_mm);
  const Clip whole = alone(clip.tokens, clip.decoded);
  const std::vector<int64_t> frames =
      choose_frames([&](std::span<const int64_t> some) { return drawing.points(clip.source, some); },
                    [&](std::span<const int64_t> some) { return drawing.points(whole, some); },
                    {.first = clip.extracted.calibration > 0 && metadata.segments.size() > 1 ? metadata.segments[0] : 0,
                     .end = metadata.frames(),
                     .frame_time = metadata.frame_time,
                     .root = drawing.layout.value("root", -1),
                     .versions = std::ssize(curve) + 1,
                     .extra_bytes = 4 * levels + 8,  // a step's ids, and its number
                     .bytes = bytes});
  const Array<float> original = drawing.points(clip.source, frames);

  Json versions = Json::array();
  const auto add = [&](const std::string& label, int64_t used, double bits_per_second, const Clip& decoded) {
    versions.push_back({{"label", concat(label, ", ", fixed_text(bits_per_second, 0), " bit/s")},
                        {"levels", used},
                        {"gaps", packed_gaps(original, drawing.points(decoded, frames))}});
  };
  for (const int64_t used : curve) {
    const Tokens tokens = first_levels(clip.tokens, used);
    add(concat(count_text(used, "level"), ", ", number_text(tokenizer.tokens_per_second(used)), " tokens/s"), used,
        tokenizer.bits_per_second(used), alone(tokens, decode_segments(tokenizer, tokens, metadata)));
  }
  const std::string ktk = ktk_bytes(make_ktk(tokenizer, clip, options));
  const Encoded encoded = tokenizer.accept(parse_ktk(ktk));
  add(".ktk file", encoded.tokens.row_size(), 8 * static_cast<double>(ktk.size()) / metadata.seconds(),
      tokenizer.restore(encoded, clip.decoded));

  Json playback = drawing.layout;
  playback.update({{"frames", frames},
                   {"frame_time", metadata.frame_time},
                   {"original", packed_points(original)},
                   {"start", curve.size() - 1},
                   {"versions", std::move(versions)},
                   {"tokens", tokens_under(tokenizer, clip, frames)}});
  return playback;
}

Json clip_page(const Workers& workers, std::span<const Job> jobs, const EncodeOptions& options, const Json& evaluation,
               std::optional<double> unit_mm) {
  const Json& tokens = evaluation["tokens"];
  const std::string error = ranking_error(tokens);
  const std::string measure =
      error == "scaled_rms" ? error : concat(error, " (", evaluation["unit"].get<std::string>(), ")");
  std::vector<const FoundFile*> files;
  std::vector<RankedClip> clips;
  for (const Job& job : jobs) {
    if (!job.error.empty()) continue;
    const Json& measured = evaluation["clips"][files.size()];
    files.push_back(&job.input);
    clips.push_back({(job.input.relative.empty() ? job.input.path : job.input.relative).string(),
                     measured["frames"].get<int64_t>(), measured["tokens"][error].get<double>()});
  }
  const int64_t frame_values = evaluation["float32_bytes"].get<int64_t>() / 4 / evaluation["frames"].get<int64_t>();
  std::set<int64_t> curve;
  for (const Json& point : evaluation["curve"]) curve.insert(point["levels"].get<int64_t>());
  const auto play = [&](size_t index, int64_t bytes) {
    return clip_playback(workers, *files[index], options, curve, unit_mm, bytes);
  };
  const auto fact = [](const std::string& label, const Json& value) { return Json::array({label, value}); };
  Json logger = Json::array({workers.tokenizer.representation.features->summary()});
  if (const int64_t failed = std::ssize(jobs) - std::ssize(files); failed > 0)
    logger.push_back(concat("Left out: ", count_text(failed, "file"), " that could not be used."));
  return {{"facts", Json::array({fact(measure, tokens[error]), fact("tokens/s", tokens["tokens_per_second"]),
                                 fact("bit/s as tokens", tokens["bits_per_second"]),
                                 fact("bit/s as .ktk files", evaluation["ktk"]["bits_per_second"]),
                                 fact("clips", clips.size()), fact("seconds", evaluation["seconds"])})},
          {"notes", logger},
          {"gallery", gallery(clips, measure, frame_values, play)},
          {"curve", {{"unit", evaluation["unit"]}, {"points", evaluation["curve"]}}},
          {"usage", {{"tokens", evaluation["steps"]}, {"levels", evaluation["levels"]}}},
          {"figures", evaluation_text(evaluation)}};
}

}  // namespace kinetok
