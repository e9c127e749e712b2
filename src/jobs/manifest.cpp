#include "jobs/manifest.h"

#include <set>

#include "base/hash.h"
#include "base/json.h"
#include "formats/words.h"

namespace kinetok {
namespace {

ManifestRecord parse_record(std::string_view line, const fs::path& folder) {
  try {
    const Json json = parse_json(line);
    return reading_json("a record", [&] {
      const auto path = [&](const char* key) { return fs::path(name_from_json(json.at(key).get<std::string>())); };
      return ManifestRecord{
          std::string(line), path("output"),
          json.contains("source_from_here") ? resolved(folder) / path("source_from_here") : path("source"),
          json.value("command", "") == "decode"};
    });
  } catch (const Error&) {
    return {std::string(line)};
  }
}

}  // namespace

std::vector<ManifestRecord> read_manifest(const fs::path& folder) {
  if (std::error_code ignored; !fs::is_regular_file(folder / kManifestFile, ignored)) return {};
  const MappedFile file(folder / kManifestFile);
  std::vector<ManifestRecord> records;
  for (std::string_view text = file.bytes(); !text.empty();) {
    if (const std::string_view line = take_line(text); !trim(line).empty())
      records.push_back(parse_record(line, folder));
  }
  return records;
}

void write_manifest(const Tokenizer& tokenizer, std::span<const Job> jobs, const fs::path& folder, bool decoded) {
  const ModelInfo& info = tokenizer.model.info();
  std::string lines;
  std::set<fs::path> outputs;
  for (const Job& job : jobs) {
    for (const Written& file : job.written) {
      const fs::path output = *outputs.insert(written_path(file.path).lexically_relative(folder)).first;
      const Json line{
          {"command", decoded ? "decode" : "encode"},
          {"source", name_to_json(job.input.path.string())},
          {"source_from_here", name_to_json(resolved(job.input.path).lexically_relative(resolved(folder)).string())},
          {"output", name_to_json(output.string())},
          {"split", job.input.split.empty() ? Json() : Json(job.input.split)},
          {"frames", file.frames},
          {"steps", file.steps},
          {"model_hash", hash_text(info.hash)},
          {"codes_per_level", std::vector(info.codes.begin(), info.codes.begin() + file.levels)},
          {"steps_per_second", tokenizer.steps_per_second()},
          {"tokens_per_second", tokenizer.tokens_per_second(file.levels)}};
      lines += json_text(line) + "\n";
    }
  }
  if (lines.empty()) return;
  const FileLock lock(folder);  // other commands may be writing their share of a data set here
  lock.acquire();
  std::string earlier;
  for (const ManifestRecord& record : read_manifest(folder)) {
    if (std::error_code ignored; !outputs.contains(record.output) && fs::exists(folder / record.output, ignored))
      earlier += record.line + "\n";
  }
  write_file(folder / kManifestFile, earlier + lines);
}

}  // namespace kinetok
