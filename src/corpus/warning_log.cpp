#include "corpus/warning_log.h"

#include "base/text.h"

namespace kinetok {

void WarningLog::add(const FoundFile& file, const std::vector<Warning>& warnings) {
  constexpr int64_t kMostNamed = 3;
  for (const Warning& warning : warnings) {
    using enum Warning::Kind;
    // These differ from clip to clip only in the frames or the joints that they name.
    const bool alike = warning.kind == kJump || warning.kind == kCalibrationPose || warning.kind == kFileFault ||
                       warning.kind == kUnrepresentedMotion || warning.kind == kBeyondLimits;
    const auto [place, added] =
        index_.emplace(alike ? concat(static_cast<int>(warning.kind)) : warning.text, entries_.size());
    const std::string clip = file.clip.empty() ? "" : ", animation " + quote(file.clip);
    if (added) entries_.push_back({concat(file.path, clip, ": ", warning.text)});
    Entry& entry = entries_[place->second];
    if (!added && entry.count <= kMostNamed)
      entry.others.push_back(file.clip.empty() ? file.path.filename().string() : quote(file.clip));
    ++entry.count;
  }
}

std::vector<std::string> WarningLog::lines() const {
  std::vector<std::string> lines;
  lines.reserve(entries_.size());
  for (const auto& [line, others, count] : entries_) {
    lines.push_back(count == 1 ? line
                               : concat(line, " (", count_text(count, "clip"), " in all; also ", join(others, ", "),
                                        count - 1 > std::ssize(others) ? ", ...)" : ")"));
  }
  return lines;
}

}  // namespace kinetok
