#include "report/page.h"

#include "base/private_paths.h"
#include "files/model_paths.h"
#include "graph/model_file.h"
#include "report/curves.h"
#include "report/page_text.h"

namespace kinetok {
namespace {

/// JSON that cannot end the script element that holds it, nor open a comment in it.
std::string embeddable(const Json& value) {
  std::string text;
  for (const char c : json_text(value)) {
    if (c == '<') {
      text += "\\u003c";
    } else {
      text += c;
    }
  }
  return text;
}

/// Empty unless `model` is a run folder or one of its checkpoints.
fs::path metrics_of(const fs::path& model) {
  const bool checkpoint = model.filename() == kBestCheckpoint || model.filename() == kLastCheckpoint;
  const fs::path file = (checkpoint ? model.parent_path() : model) / kMetricsFile;
  std::error_code ignored;
  return fs::is_regular_file(file, ignored) ? file : fs::path();
}

}  // namespace

void check_report_name(const fs::path& output) {
  if (extension_of(output) != ".html") fail_usage(output, ": expected a report's name to end in .html");
  if (std::error_code ignored; fs::is_directory(output, ignored)) fail(output, ": it is a folder; name a file");
}

fs::path page_with_clips(const fs::path& output) {
  constexpr std::string_view kEnding = "_with_clips";
  if (output.stem().string().ends_with(kEnding)) return output;
  return output.parent_path() / concat(output.stem(), kEnding, output.extension());
}

void check_pages(const fs::path& output, const OutputGuard& guard) {
  guard.check(output);
  guard.check(page_with_clips(output));
}

void write_report(const fs::path& output, const fs::path& model, Json contents, const OutputGuard& guard) {
  contents["model"] = page_name(resolved(model).string());
  if (const fs::path metrics = metrics_of(model); !metrics.empty()) contents["training"] = training_curves(metrics);
  const fs::path private_page = page_with_clips(output);
  check_pages(output, guard);
  guard.write(private_page, page_text(contents));
  if (private_page == output) return;
  Json shared = without_clips(contents);
  shared["clips_page"] = private_page.filename().string();
  guard.write(output, page_text(shared));
}

Json without_clips(Json contents) {
  if (contents.contains("gallery")) {
    for (Json& clip : contents["gallery"]["clips"]) clip.erase("playback");
  }
  if (contents.contains("masks")) contents["masks"].erase("shown");
  return contents;
}

std::string page_text(const Json& contents) {
  constexpr std::string_view kPlace = "{{contents}}";
  const size_t place = kPageText.find(kPlace);
  return concat(kPageText.substr(0, place), embeddable(contents), kPageText.substr(place + kPlace.size()));
}

std::string page_name(std::string_view given) {
  constexpr size_t kLongest = 200;
  const std::string whole = without_absolute_folders(given);
  std::string_view name = whole;
  if (name.size() <= kLongest) return std::string(name);
  name.remove_prefix(name.size() - kLongest);  // the end of a path says the most
  while (!name.empty() && (name.front() & 0xC0) == 0x80) name.remove_prefix(1);
  return concat("...", name);
}

}  // namespace kinetok
