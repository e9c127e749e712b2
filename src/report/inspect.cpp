#include "report/inspect.h"

#include "base/hash.h"
#include "clips/corpus.h"
#include "codec/open.h"
#include "codec/tokenizer.h"

namespace kinetok {
namespace {

Json inspect_model(const fs::path& source) {
  const ModelFile file = open_model_file(source);
  const Tokenizer tokenizer = in_file(source, [&] { return Tokenizer::from(file); });
  const ModelInfo& info = tokenizer.model.info();
  const Representation& representation = *tokenizer.representation;
  // A root's velocity needs the frame before it, which is one more step to wait for.
  const bool has_root = !representation.root_steps(Array<float>({1, info.features})).empty();
  const int64_t warm_up = info.encoder_warm_up_frames + (has_root ? info.stride : 0);
  Json json{{"type", "model"},
            {"file", model_path(source).string()},
            {"format_version", kModelFormatVersion},
            {"model_hash", hash_text(info.hash)},
            {"arch", info.arch},
            {"input", tokenizer.preprocessing()},
            {"features", info.features},
            {"fps", representation.fps()},
            {"stride", info.stride},
            {"codes_per_level", info.codes},
            {"bits_per_second", tokenizer.bits_per_second(std::ssize(info.codes))},
            {"latency_frames", info.latency_frames},
            {"latency_ms", 1e3 * static_cast<double>(info.latency_frames) / representation.fps()},
            {"warm_up_frames", warm_up},
            {"decoder_warm_up_frames", info.decoder_warm_up_frames}};
  for (const char* key : {"weights", "step", "validation"}) {
    if (file.description.contains(key)) json[key] = file.description[key];
  }
  const Json settings = representation.to_json();
  for (const char* key : {"unit_mm", "up_axis", "position_channels", "skip_frames", "frame_step"}) {
    if (settings.contains(key)) json[key] = settings[key];
  }
  return json;
}

Json inspect_ktk(const fs::path& path) {
  KtkSizes sizes;
  const Ktk ktk = in_file(path, [&] { return parse_ktk(MappedFile(path).bytes(), &sizes); });
  return {{"type", "ktk"},
          {"format_version", kKtkFormatVersion},
          {"model_hash", hash_text(ktk.model_hash)},
          {"frames", ktk.framing.frames()},
          {"fps", 1 / ktk.framing.frame_time},
          {"segments", ktk.framing.segments.size()},
          {"steps", ktk.tokens.rows()},
          {"levels", ktk.tokens.row_size()},
          {"bytes", sizes.total},
          {"motion_bytes", sizes.motion},
          {"token_bytes", sizes.tokens},
          {"root_bytes", sizes.root_track},
          {"skeleton_bytes", sizes.skeleton},
          {"bits_per_second", 8 * static_cast<double>(sizes.total) / ktk.framing.seconds()}};
}

Json inspect_clips(const fs::path& path) {
  const CorpusOptions options{.data_root = path, .val_root = path, .skip_bad = true};
  Corpus corpus{list_corpus(options).train};
  Json json{{"type", "clips"}, {"detected", Json::array()}, {"warnings", Json::array()}};
  survey_corpus(corpus, options,
                {[&](const std::string& line) { json["detected"].push_back(line); },
                 [&](const std::string& line) { json["warnings"].push_back(line); }});
  json["clips"] = corpus.train.size() + corpus.val.size();
  return json;
}

}  // namespace

Json inspect(const fs::path& path) {
  const std::string extension = extension_of(path);
  std::error_code ignored;
  if (extension == ".ktk") return inspect_ktk(path);
  const bool is_run = fs::exists(path / kBestCheckpoint, ignored) || fs::exists(path / kLastCheckpoint, ignored);
  return is_run || extension == ".safetensors" ? inspect_model(path) : inspect_clips(path);
}

}  // namespace kinetok
