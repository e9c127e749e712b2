#include "jobs/run_splits.h"

#include <algorithm>

#include "codec/open.h"

namespace kinetok {
namespace {

/// Empty if it is not known.
fs::path data_root_of(const fs::path& run) {
  if (std::error_code ignored; !fs::exists(run / "args.json", ignored)) return {};
  const Json args = in_file(run / "args.json", [&] { return parse_json(MappedFile(run / "args.json").bytes()); });
  return args.contains("data_root") && args["data_root"].is_string()
             ? resolved(name_from_json(args["data_root"].get<std::string>()))
             : fs::path();
}

}  // namespace

RunClips clips_of_run(const fs::path& model) {
  const fs::path checkpoint = source_file(model);
  if (extension_of(checkpoint) != ".safetensors") return {};
  const ModelFile file = in_file(checkpoint, [&] { return parse_model_file(MappedFile(checkpoint).bytes()); });
  return reading_json("the checkpoint", [&] {
    return file.is_checkpoint() ? file.description.at("training").at("data").get<RunClips>() : RunClips();
  });
}

void apply_run_splits(const fs::path& model, std::span<FoundFile* const> files) {
  if (std::ranges::none_of(files, [](const FoundFile* file) { return file->split.empty(); })) return;
  const fs::path checkpoint = source_file(model);
  const RunClips clips = clips_of_run(checkpoint);
  if (clips.empty()) return;
  const fs::path root = data_root_of(checkpoint.parent_path());
  const bool all_there = std::ranges::count_if(files, [&](const FoundFile* file) {
                           return !split_in_run(clips, *file).empty();
                         }) == std::ssize(clips);
  for (FoundFile* file : files) {
    if (!file->split.empty()) continue;
    FoundFile named = *file;
    if (!all_there)
      named.relative = (resolved(file->path.parent_path()) / file->relative.filename()).lexically_relative(root);
    file->split = split_in_run(clips, named);
  }
}

void apply_run_splits(const fs::path& model, std::span<Job> jobs) {
  std::vector<FoundFile*> files(jobs.size());
  std::ranges::transform(jobs, files.begin(), [](Job& job) { return &job.input; });
  apply_run_splits(model, files);
}

void keep_split(const fs::path& model, const std::string& split, std::vector<FoundFile>& files) {
  std::vector<FoundFile*> all(files.size());
  std::ranges::transform(files, all.begin(), [](FoundFile& file) { return &file; });
  apply_run_splits(model, all);
  if (std::ranges::count(files, "", &FoundFile::split) > 0) settle_loose_files(files);
  std::erase_if(files, [&](const FoundFile& file) { return file.split != split; });
  if (files.empty()) {
    fail("no input belongs to the split ", quote(split),
         "; clips that a run held out by itself are known to its folder, and not to an exported model");
  }
}

}  // namespace kinetok
