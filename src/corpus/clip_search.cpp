#include "corpus/clip_search.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/fail.h"
#include "clip_io/clip_formats.h"
#include "clip_io/smpl_file.h"
#include "parsers/npy.h"

namespace kinetok {
namespace {

std::vector<std::string> searched_extensions(const ClipSearch& search) {
  std::vector<std::string> known = clip_extensions();
  if (search.together == KindsTogether::kAllAndTokens) known.emplace_back(".ktk");
  if (search.only.empty()) return known;
  std::vector<std::string> chosen;
  for (const auto part : std::views::split(search.only, ',')) {
    const std::string name = lower(trim(std::string_view(part.begin(), part.end())));
    chosen.push_back(name.starts_with('.') ? name : "." + name);
    if (std::ranges::count(known, chosen.back()) == 0)
      fail_usage("--only: expected formats among ", join(known, ", "), ", found ", quote(name));
  }
  return chosen;
}

bool in_family(const FoundFile& file, ClipFamily family) {
  const ClipFormat* format = find_format(extension_of(file.relative));
  return format != nullptr && format->family == family;
}

/// Whether a table holds nothing but rows of numbers.
bool is_numeric_table(const FoundFile& file) {
  try {
    return std::ranges::count(read_clip(file.path).warnings, Warning::Kind::kTextColumn, &Warning::kind) == 0;
  } catch (const Error&) {
    return false;
  }
}

/// `encode` writes tokens as 32-bit integers, and PyTorch as 64-bit ones.
bool is_token_array(const FoundFile& file) {
  try {
    if (extension_of(file.relative) != ".npy") return false;
    const DType type = parse_npy(MappedFile(file.path).bytes()).type;
    return type.kind == DType::Kind::kSigned && type.size >= 4;
  } catch (const Error&) {
    return false;  // whoever reads the file reports what is wrong with it
  }
}

bool is_single_mesh(const FoundFile& file) {
  const auto is_frame = [](const std::string& name) { return is_mesh_extension(extension_of(name)); };
  return in_family(file, ClipFamily::kMesh) && std::ranges::count_if(visible_names(file.path), is_frame) == 1;
}

/// Removes the files that `matches` accepts, unless they are all the files. `reason` says why they are no clips.
template <class Predicate>
void pass_over(std::vector<FoundFile>& files, const Predicate& matches, std::string_view reason, const Logger& logger) {
  std::vector<FoundFile> kept;
  std::vector<FoundFile> passed;
  for (FoundFile& file : files) (matches(file) ? passed : kept).push_back(std::move(file));
  if (!kept.empty() && !passed.empty())
    logger.warn(
        concat("passed over ", count_text(std::ssize(passed), "file"), " ", reason, ", such as ", passed.front().path));
  files = std::move(kept.empty() ? passed : kept);
}

void pass_over_companions(std::vector<FoundFile>& files, const ClipSearch& search, const Logger& logger) {
  const auto is_table = [](const FoundFile& file) { return in_family(file, ClipFamily::kTable); };
  const auto is_episode = [&](const FoundFile& file) { return is_table(file) && is_numeric_table(file); };
  // Tables that outnumber the other files are episodes, even if none can be read.
  if (2 * std::ranges::count_if(files, is_table) <= std::ssize(files) && std::ranges::none_of(files, is_episode))
    pass_over(files, is_table, "of labels or other text", logger);
  if (search.together == KindsTogether::kAllAndTokens) return;
  pass_over(files, is_single_mesh, "with a single mesh", logger);
  // Among arrays and tables, an array of integers is a clip like the others.
  if (std::ranges::none_of(files, [&](const FoundFile& file) {
        return is_table(file) || (extension_of(file.relative) == ".npy" && !is_token_array(file));
      }))
    pass_over(files, is_token_array, "of tokens", logger);
}

/// The noun for the file's kind of clip. Empty for an archive that cannot be opened, which its reader then reports.
std::string kind_name(const FoundFile& file, const ClipSearch& search) {
  if (in_family(file, ClipFamily::kMesh)) return "mesh sequence";
  bool skeletal = in_family(file, ClipFamily::kSkeletal) || in_family(file, ClipFamily::kPickledPoses);
  if (search.together == KindsTogether::kSkeletalAndArrays && !in_family(file, ClipFamily::kTable)) skeletal = true;
  if (!skeletal && !search.npz_is_array && extension_of(file.relative) == ".npz") {
    try {
      skeletal = are_pose_keys(Npz(MappedFile(file.path).bytes()).keys());
    } catch (const Error&) {
      return "";
    }
  }
  return skeletal ? "skeletal clip" : "array";
}

using FormatCounts = std::map<std::string, int64_t>;  // by extension

/// "1 .bvh, 40 .npz"
std::string counts_text(const FormatCounts& counts) {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [extension, count] : counts) parts.push_back(concat(count, " ", extension));
  return join(parts, ", ");
}

/// "--only bvh,npz"
std::string only_flag(const FormatCounts& counts) {
  std::vector<std::string> names;
  names.reserve(counts.size());
  for (const auto& [extension, count] : counts) names.push_back(extension.substr(1));
  return "--only " + join(names, ",");
}

void check_one_kind(const fs::path& folder, const std::vector<FoundFile>& files, const ClipSearch& search) {
  std::map<std::string, FormatCounts> kinds;
  for (const FoundFile& file : files) ++kinds[kind_name(file, search)][extension_of(file.relative)];
  kinds.erase("");
  if (kinds.size() < 2) return;
  std::vector<std::string> found;
  std::vector<std::string> choices;
  for (const auto& [kind, counts] : kinds) {
    int64_t total = 0;
    for (const auto& [extension, count] : counts) total += count;
    found.push_back(concat(count_text(total, kind), " (", counts_text(counts), ")"));
    choices.push_back(only_flag(counts));
  }
  fail(folder, ": it holds ", join(found, " and "), ", which cannot go together; choose with ", join(choices, " or "),
       ", or give each kind its own folder");
}

/// Its episodes are Parquet files, which only the Python package reads.
void refuse_lerobot(const fs::path& input) {
  std::error_code ignored;
  if (extension_of(input) != ".parquet" &&
      (!fs::exists(input / "meta/info.json", ignored) || !fs::exists(input / "data/chunk-000", ignored)))
    return;
  fail(input,
       ": the command line does not read LeRobot's Parquet files. In Python, with kinetok[lerobot]:\n"
       "  kinetok.train(kinetok.robots.read_lerobot(FOLDER), \"run\", config=\"actions\")");
}

bool has_several_formats(const std::vector<FoundFile>& files) {
  return std::ranges::any_of(files, [&](const FoundFile& file) {
    return extension_of(file.relative) != extension_of(files.front().relative);
  });
}

}  // namespace

std::vector<FoundFile> find_clips(const std::vector<fs::path>& inputs, const ClipSearch& search, const Logger& logger) {
  const std::vector<std::string> extensions = searched_extensions(search);
  std::vector<FoundFile> found;
  for (const fs::path& input : inputs) {
    refuse_lerobot(input);
    std::vector<FoundFile> files = find_files({input}, extensions, search.data_format, logger, search.ignored_folders);
    if (has_several_formats(files)) pass_over_companions(files, search, logger);
    if (has_several_formats(files) && search.together != KindsTogether::kAllAndTokens)
      check_one_kind(input, files, search);
    std::ranges::move(files, std::back_inserter(found));
  }
  return found;
}

std::string advice_on_formats(const std::vector<FoundFile>& files) {
  if (!has_several_formats(files)) return "";
  FormatCounts counts;
  for (const FoundFile& file : files) ++counts[extension_of(file.relative)];
  const auto commonest = std::ranges::max_element(counts, {}, &FormatCounts::value_type::second);
  return concat("the clips are ", counts_text(counts), "; choose formats as with ", only_flag({*commonest}));
}

}  // namespace kinetok
