#include "graph/level.h"

#include <array>
#include <set>

#include "base/limits.h"

namespace kinetok {
namespace {

constexpr std::array<std::string_view, 4> kSearchNames{"nearest", "dot", "cosine", "thresholds"};
/// The suffix that turns a name in a plain quantizer's `codebooks` into the name of its tensor.
constexpr std::string_view kPlainCodes = ".embed";

void read_table(int64_t width, TensorSource& tensors, Level& level) {
  const std::string& tensor = level.codes_name;
  if (const auto flag = tensors.file().tensors.find(tensor.substr(0, tensor.rfind('.')) + ".inited");
      flag != tensors.file().tensors.end() && std::ranges::count(flag->second.values(), 0.0F) > 0) {
    fail("codebook ", quote(tensor), " has never been trained");
  }
  Array<float>& codes = level.codes = tensors.take(tensor, {-1, width});
  if (codes.rows() > limits::kCodes) fail("codebook ", quote(tensor), " has more than ", limits::kCodes, " codes");
  for (int64_t id = 0; level.search == Search::kCosine && id < codes.rows(); ++id) {
    double squared = 0;
    for (const double value : codes.row(id)) squared += value * value;
    const double length = std::max(std::sqrt(squared), 1e-12);  // a square root is exact on every machine
    for (float& value : codes.row(id)) value = static_cast<float>(value / length);
  }
}

void read_digits(const Json& list, Level& level) {
  for (const Json& json : list) {
    const Digit& digit = level.digits.emplace_back(
        Digit{json.at("thresholds").get<std::vector<float>>(), json.at("values").get<std::vector<float>>(),
              static_cast<int32_t>(json_integer(json, "weight", 1, limits::kCodes))});
    if (digit.thresholds.empty() || digit.values.size() != digit.thresholds.size() + 1 ||
        !std::ranges::is_sorted(digit.thresholds) ||
        !std::ranges::all_of(digit.values, [](float value) { return std::isfinite(value); })) {
      fail("a digit of the quantizer needs rising thresholds, and one finite value more than it has thresholds");
    }
  }
  if (level.digits.size() != level.columns.size()) fail("a level has not as many digits as columns");
  std::vector<Digit> by_weight = level.digits;
  std::ranges::sort(by_weight, {}, &Digit::weight);
  int64_t count = 1;
  for (const Digit& digit : by_weight) {
    const bool follows = digit.weight == count;
    count *= std::ssize(digit.values);
    if (!follows || count > limits::kCodes)
      fail("the digits of a level do not count from 0 to at most ", limits::kCodes);
  }
}

Level read_level(const Json& json, int64_t latent_width, TensorSource& tensors) {
  const auto name = json.at("name").get<std::string>();
  Level level{name, json_integer(json, "group", 0, limits::kLevels - 1), json.value("gains", false)};
  for (const float column : tensors.take(name + ".columns", {-1}).values()) {
    if (column < 0 || column >= static_cast<float>(latent_width))
      fail("level ", quote(name), " has no column ", column);
    level.columns.push_back(static_cast<int32_t>(column));
  }
  if (std::set(level.columns.begin(), level.columns.end()).size() < level.columns.size())
    fail("level ", quote(name), " takes a column twice");
  level.scale = tensors.take(name + ".scale", {1}).data()[0];
  const auto search = json.at("search").get<std::string>();
  // NOLINTNEXTLINE(readability-qualified-auto): only some libraries' array iterators are pointers
  const auto known = std::ranges::find(kSearchNames, search);
  if (known == kSearchNames.end()) fail("the model uses the search ", quote(search), "; use a newer kinetok");
  level.search = static_cast<Search>(known - kSearchNames.begin());
  if (level.search == Search::kThresholds) {
    read_digits(json.at("digits"), level);
  } else {
    json.at("codes").get_to(level.codes_name);
    read_table(std::ssize(level.columns), tensors, level);
  }
  if (level.adapts) {
    const std::span<const float> gains = tensors.take(name + ".gains", {level.size()}).values();
    level.gains.assign(gains.begin(), gains.end());
  }
  if (json.value("predicts", false)) level.predictor = read_predictor(name + ".predictor", level.width(), tensors);
  if (level.scale <= 0) fail("the scale of level ", quote(name), " must be positive");
  return level;
}

Json level_json(const Level& level) {
  Json json{{"name", level.name},
            {"group", level.group},
            {"gains", level.adapts},
            {"search", kSearchNames[static_cast<size_t>(level.search)]}};
  if (level.predictor) json["predicts"] = true;
  if (level.digits.empty()) json["codes"] = level.codes_name;
  for (const auto& [thresholds, values, weight] : level.digits)
    json["digits"].push_back({{"thresholds", thresholds}, {"values", values}, {"weight", weight}});
  return json;
}

}  // namespace

int64_t Level::size() const {
  int64_t count = digits.empty() ? codes.rows() : 1;
  for (const Digit& digit : digits) count *= std::ssize(digit.values);
  return count;
}

bool any_level_predicts(const std::vector<Level>& levels) {
  return std::ranges::any_of(levels, [](const Level& level) { return level.predictor.has_value(); });
}

std::vector<Level> read_levels(TensorSource& tensors, int64_t latent_width) {
  const Json& json = tensors.file().description.at("quantizer");
  const bool plain = json.at("type") == "residual_vq";
  if (!plain && json["type"] != "residual_stack") {
    fail("the model uses the quantizer ", quote(json_text(json["type"])), "; use a newer kinetok");
  }
  const Json& list = json.at(plain ? "codebooks" : "levels");
  if (list.empty() || list.size() > limits::kLevels)
    fail("expected 1 to ", limits::kLevels, " levels, found ", list.size());
  std::vector<Level> levels;
  for (const Json& entry : list) {
    if (plain) {
      levels.push_back({.codes_name = concat(entry.get<std::string>(), kPlainCodes)});
      read_table(latent_width, tensors, levels.back());
    } else {
      levels.push_back(read_level(entry, latent_width, tensors));
    }
  }
  const auto is_simple = [](const Level& level) { return level.search == Search::kNearest && !level.adapts; };
  if (any_level_predicts(levels) && (levels.front().predictor || !std::ranges::all_of(levels, is_simple)))
    fail("where levels predict, the first must not, and all must take the nearest code, with no gains");
  return levels;
}

Json levels_json(const std::vector<Level>& levels) {
  const bool plain = levels.front().name.empty();
  Json list = Json::array();
  for (const Level& level : levels) {
    list.push_back(plain ? Json(level.codes_name.substr(0, level.codes_name.size() - kPlainCodes.size()))
                         : level_json(level));
  }
  return {{"type", plain ? "residual_vq" : "residual_stack"}, {plain ? "codebooks" : "levels", list}};
}

}  // namespace kinetok
