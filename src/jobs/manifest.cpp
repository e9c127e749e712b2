#include "jobs/manifest.h"

#include "base/hash.h"
#include "base/json.h"
#include "parsers/words.h"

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
          json.value("command", "") == "decode", json.at("model_hash").get<std::string>()};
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

const ManifestRecord* ManifestIndex::find(const fs::path& tokens) {
  const fs::path file = resolved(folder_of(tokens)) / tokens.filename();
  const std::scoped_lock lock(mutex_);
  for (fs::path folder = file; folder.has_relative_path();) {
    folder = folder.parent_path();
    const auto [records, is_new] = folders_.try_emplace(folder);
    if (is_new) {
      for (const ManifestRecord& record : read_manifest(folder)) records->second[record.output] = record;
    }
    const auto found = records->second.find(file.lexically_relative(folder));
    if (found != records->second.end() && !found->second.decoded) return &found->second;
  }
  return nullptr;
}

ManifestWriter::ManifestWriter(const Tokenizer& tokenizer, Command command, std::span<const Job> jobs, fs::path folder,
                               bool force)
    : tokenizer_(tokenizer), command_(command), jobs_(jobs), folder_(std::move(folder)) {
  const bool to_folder = !folder_.empty();
  if (!to_folder && command == Command::kDecode) return;
  if (!to_folder) folder_ = folder_of(jobs.front().output);
  const std::vector<ManifestRecord> records = read_manifest(folder_);
  if (std::ranges::all_of(records, [](const ManifestRecord& record) { return record.output.empty(); })) {
    if (!to_folder) folder_.clear();
    if (to_folder && !records.empty()) OutputGuard(force).check(folder_ / kManifestFile);
    return;
  }
  std::set<fs::path> outputs;
  for (const Job& job : jobs) outputs.insert(relative_output(job.output));
  const std::string hash = hash_text(tokenizer.model.info().hash);
  std::set<fs::path> outdated;
  for (const ManifestRecord& record : records) {
    const bool other_model =
        command == Command::kEncode && !record.output.empty() && !record.decoded && record.model_hash != hash;
    if (std::error_code ignored; other_model && !force && fs::exists(folder_ / record.output, ignored)) {
      throw OutputError(concat(folder_, ": it holds the tokens of model ", record.model_hash, ", such as ",
                               record.output, ", and this is model ", hash,
                               "; choose another folder, or give --force"));
    }
    (other_model && outputs.contains(record.output) ? outdated : recorded_).insert(record.output);
  }
  if (!outdated.empty()) rewrite([&](const ManifestRecord& record) { return !outdated.contains(record.output); }, "");
}

void ManifestWriter::add(const Job& job) const {
  if (folder_.empty() || job.written.empty() || recorded_.contains(relative_output(job.written.front().path))) return;
  const std::string lines = lines_for(job);
  FileLock lock(folder_);
  lock.acquire();
  append_to_file(folder_ / kManifestFile, lines);
}

void ManifestWriter::finish() const {
  if (folder_.empty()) return;
  std::string lines;
  std::set<fs::path> outputs;
  for (const Job& job : jobs_) {
    lines += lines_for(job);
    for (const Written& file : job.written) outputs.insert(relative_output(file.path));
  }
  if (lines.empty()) return;
  rewrite(
      [&](const ManifestRecord& record) {
        std::error_code ignored;
        return !outputs.contains(record.output) && fs::exists(folder_ / record.output, ignored);
      },
      lines);
}

fs::path ManifestWriter::relative_output(const fs::path& output) const {
  return written_path(output).lexically_normal().lexically_relative(folder_.lexically_normal());
}

std::string ManifestWriter::lines_for(const Job& job) const {
  const std::vector<int64_t>& codes = tokenizer_.model.info().codes;
  // People share folders of tokens, so no record holds an absolute path.
  const fs::path from_here = resolved(job.input.path).lexically_relative(resolved(folder_));
  const fs::path& source = job.input.path.is_absolute() ? from_here : job.input.path;
  std::string lines;
  for (const Written& file : job.written) {
    const Json line{{"command", command_ == Command::kDecode ? "decode" : "encode"},
                    {"source", name_to_json(source.generic_string())},
                    {"source_from_here", name_to_json(from_here.generic_string())},
                    {"output", name_to_json(relative_output(file.path).generic_string())},
                    {"split", job.input.split.empty() ? Json() : Json(job.input.split)},
                    {"frames", file.frames},
                    {"steps", file.steps},
                    {"model_hash", hash_text(file.model_hash)},
                    {"codes_per_level", std::vector(codes.begin(), codes.begin() + file.levels)},
                    {"steps_per_second", tokenizer_.steps_per_second()},
                    {"tokens_per_second", tokenizer_.tokens_per_second(file.levels)}};
    lines += json_text(line) + "\n";
  }
  return lines;
}

void ManifestWriter::rewrite(const std::function<bool(const ManifestRecord&)>& keep, const std::string& added) const {
  FileLock lock(folder_);
  lock.acquire();
  std::string kept;
  for (const ManifestRecord& record : read_manifest(folder_)) {
    if (keep(record)) kept += record.line + "\n";
  }
  write_file(folder_ / kManifestFile, kept + added);
}

}  // namespace kinetok
