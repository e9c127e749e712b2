#include "clip_io/csv_file.h"

#include <algorithm>
#include <regex>

#include "base/fail.h"
#include "base/limits.h"
#include "parsers/csv.h"

namespace kinetok {
namespace {

/// The steps from row to row, sorted.
std::vector<double> steps_of(const Array<double>& values, int64_t column) {
  std::vector<double> steps;
  for (int64_t t = 1; t < values.rows(); ++t) steps.push_back(values.row(t)[column] - values.row(t - 1)[column]);
  std::ranges::sort(steps);
  return steps;
}

/// The words of a column's name and unit in lower case, with a space before and after each: " time ms ".
std::string words_of(const Csv& csv, int64_t column) {
  constexpr size_t kLongestName = 64;
  static const std::regex camel_case("([a-z])([A-Z])");
  static const std::regex no_letters("[^a-z]+");
  const std::string name =
      concat(csv.header[column].substr(0, kLongestName), " ", csv.units.empty() ? "" : csv.units[column]);
  return std::regex_replace(concat(" ", lower(std::regex_replace(name, camel_case, "$1 $2")), " "), no_letters, " ");
}

/// The seconds in the unit that `words` name; or 0.
double named_unit(const std::string& words) {
  static const std::regex unit(" (s|secs?|seconds?|([mun])s|([mun])sec|(m)illi[a-z]*|(mi)cro[a-z]*|(n)ano[a-z]*) ");
  std::smatch match;
  if (!std::regex_search(words, match, unit)) return 0;
  const std::string prefix = concat(match[2].str(), match[3].str(), match[4].str(), match[5].str(), match[6].str());
  return prefix.empty() ? 1 : prefix == "m" ? 1e-3 : prefix == "n" ? 1e-9 : 1e-6;
}

enum class ColumnRole : uint8_t { kChannel, kClock, kCounter };

/// A name alone does not decide: `index` may be a finger, and `time_to_contact` an action.
ColumnRole role_of(const Csv& csv, int64_t column, const std::vector<double>& steps) {
  static const std::regex surely_time(" (t|time|time ?stamp|stamp|seconds)( (s|sec|ms|us|ns))? ");
  static const std::regex maybe_time("^ (t|ts|sec|secs)( [a-z]+)? $| (time|timestamp|stamp|seconds|elapsed|clock) ");
  static const std::regex surely_counter(
      " (unnamed|frame|step|timestep|episode|task)( (index|idx|id|number|num|no))? ");
  static const std::regex maybe_counter(" (index|idx|id|frame|seq|count|counter|sample) ");
  const std::string words = words_of(csv, column);
  const bool never_falls = steps.empty() || steps.front() >= 0;
  if (std::regex_match(words, surely_time)) {
    if (!never_falls) fail("the times in column ", quote(csv.header[column]), " fall; a file must hold one episode");
    return ColumnRole::kClock;
  }
  const bool rises = never_falls && !steps.empty() && steps[steps.size() / 2] > 0;
  if (rises && std::regex_search(words, maybe_time)) return ColumnRole::kClock;
  const auto is_whole = [](double value) { return value == std::rint(value); };
  if (!is_whole(csv.values.row(0)[column]) || !std::ranges::all_of(steps, is_whole)) return ColumnRole::kChannel;
  if (csv.header[column].empty() || std::regex_match(words, surely_counter)) return ColumnRole::kCounter;
  return rises && steps.front() > 0 && std::regex_search(words, maybe_counter) ? ColumnRole::kCounter
                                                                               : ColumnRole::kChannel;
}

/// The seconds from row to row; or 0 if they are no usable rate. A unit that is not named is taken as the one that
/// makes a step at most a second, but steps of 1 are then a count.
double frame_time_of(double step, double unit) {
  if (unit == 0 && step == 1) return 0;
  while (unit == 0 && step > 1) step /= 1e3;
  const double seconds = unit == 0 ? step : step * unit;
  return seconds >= 1 / limits::kMaxFps && seconds <= 1 / limits::kMinFps ? seconds : 0;
}

}  // namespace

Clip parse_csv_clip(std::string_view text) {
  constexpr double kEvenShare = 0.1;
  constexpr size_t kLeastEvenSteps = 8;
  const Csv csv = parse_csv(text);
  Clip clip{.container = {".csv"}};
  std::vector<int64_t> kept;
  std::vector<std::string> dropped;
  for (int64_t column = 0; column < csv.values.row_size(); ++column) {
    const std::vector<double> steps = steps_of(csv.values, column);
    const double step = steps.empty() ? 0 : steps[steps.size() / 2];
    const ColumnRole role = csv.header.empty() ? ColumnRole::kChannel : role_of(csv, column, steps);
    if (csv.header.empty() && column == 0 && steps.size() >= kLeastEvenSteps && step > 0 &&
        steps.back() - steps.front() < kEvenShare * step) {
      dropped.emplace_back("its first column, which rises evenly as a time does");
      clip.frame_time = frame_time_of(step, 0);
      for (int64_t t = 0; t < csv.values.rows(); ++t)
        clip.guessed_times.push_back(static_cast<float>(csv.values.row(t)[0]));
    } else if (role == ColumnRole::kChannel) {
      kept.push_back(column);
      if (!csv.header.empty()) clip.channel_names.push_back(csv.header[column]);
    } else {
      dropped.push_back("the column " + quote(csv.header[column]));
      if (role == ColumnRole::kClock && clip.frame_time == 0)
        clip.frame_time = frame_time_of(step, named_unit(words_of(csv, column)));
    }
  }
  if (!csv.text_columns.empty())
    clip.warnings.push_back(
        {Warning::Kind::kTextColumn, concat("a round trip drops the text in column ", join(csv.text_columns, ", "))});
  if (kept.empty()) fail("it has no column beside its times and frame numbers");
  if (!dropped.empty())
    clip.warnings.push_back({Warning::Kind::kDropped, concat("a round trip drops ", join(dropped, ", "))});
  clip.values = Array<float>({csv.values.rows(), std::ssize(kept)});
  float* out = clip.values.data();
  for (int64_t t = 0; t < csv.values.rows(); ++t) {
    for (const int64_t column : kept) *out++ = static_cast<float>(csv.values.row(t)[column]);
  }
  return clip;
}

Clip read_csv_clip(const fs::path& path, const ClipChoice& /*choice*/) {
  Clip clip = parse_csv_clip(MappedFile(path).bytes());
  clip.container.extension = extension_of(path);
  return clip;
}

void write_csv_clip(const fs::path& path, const Clip& clip, const FileWriter& write) {
  if (!clip.is<PlainArray>() || clip.values.shape().size() != 2)
    fail(path, ": a table holds one array of [frames, channels]; write .npy instead");
  write(path, csv_text(clip.channel_names, clip.values, extension_of(path) == ".tsv" ? '\t' : ','));
}

}  // namespace kinetok
