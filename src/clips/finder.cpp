#include "clips/finder.h"

#include <algorithm>
#include <set>

#include "base/fail.h"

namespace kinetok {
namespace {

std::string split_of(const fs::path& within) {
  std::string split;
  for (const fs::path& part : within.parent_path()) {
    const std::string name = lower(part.string());
    if (name == "train" || name == "test") split = name;
    if (name == "val" || name == "valid" || name == "validation") split = "val";
  }
  return split;
}

/// Links to folders are followed, but never into a folder already seen.
void walk(const fs::path& root, const fs::path& relative, const std::vector<std::string>& extensions,
          std::set<fs::path>& seen, std::vector<FoundFile>& found) {
  const fs::path folder = root / relative;
  std::error_code error;
  if (!seen.insert(fs::canonical(folder, error)).second) return;
  std::vector<std::string> names;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    names.push_back(entry->path().filename().string());
  }
  if (error) fail(folder, ": cannot list the folder: ", error.message());
  std::ranges::sort(names, natural_less);
  const fs::path root_name = fs::canonical(root, error).filename();
  for (const std::string& name : names) {
    if (name.starts_with('.') || name == "__MACOSX") continue;
    if (fs::is_directory(folder / name, error)) {
      walk(root, relative / name, extensions, seen, found);
    } else if (std::ranges::count(extensions, extension_of(name)) > 0) {
      found.push_back({folder / name, relative / name, split_of(root_name / relative / name)});
    }
  }
}

}  // namespace

std::vector<FoundFile> find_files(const std::vector<fs::path>& inputs, const std::vector<std::string>& extensions) {
  std::vector<FoundFile> found;
  for (const fs::path& input : inputs) {
    std::error_code error;
    if (!fs::exists(input, error)) fail(input, ": ", error ? error.message() : "no such file or folder");
    if (!fs::is_directory(input, error)) {
      found.push_back({input, input.filename(), split_of(input.parent_path().filename() / input.filename())});
      continue;
    }
    const size_t before = found.size();
    std::set<fs::path> seen;
    walk(input, {}, extensions, seen, found);
    if (found.size() == before) fail(input, ": the folder holds no ", join(extensions, " or "), " files");
  }
  return found;
}

}  // namespace kinetok
