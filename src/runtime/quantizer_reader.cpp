#include "runtime/quantizer_reader.h"

#include "base/limits.h"

namespace kinetok {
namespace {

/// `search` is "nearest", "dot" or "cosine". Returns the number of codes.
int64_t read_table(const std::string& tensor, const std::string& search, int64_t width, TensorSource& tensors,
                   Level& level) {
  if (const auto flag = tensors.file().tensors.find(tensor.substr(0, tensor.rfind('.')) + ".inited");
      flag != tensors.file().tensors.end() && std::ranges::count(flag->second.values(), 0.0F) > 0) {
    fail("codebook ", quote(tensor), " has never been trained");
  }
  Array<float>& codes = level.codes = tensors.take(tensor, {-1, width});
  if (codes.rows() > limits::kCodes) fail("codebook ", quote(tensor), " has more than ", limits::kCodes, " codes");
  for (int64_t id = 0; search == "cosine" && id < codes.rows(); ++id) {
    double squared = 0;
    for (const double value : codes.row(id)) squared += value * value;
    const double length = std::max(std::sqrt(squared), 1e-12);  // a square root is exact on every machine
    for (float& value : codes.row(id)) value = static_cast<float>(value / length);
  }
  level.distances = {codes.data(), codes.rows(), width};
  if (search != "nearest") level.choice = {codes.data(), codes.rows(), width, /*lengths=*/false};
  return codes.rows();
}

int64_t read_digits(const Json& list, Level& level) {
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
  return count;
}

int64_t read_level(const Json& json, int64_t latent_width, TensorSource& tensors, Level& level) {
  const auto name = json.at("name").get<std::string>();
  level.group = json_integer(json, "group", 0, limits::kLevels - 1);
  for (const float column : tensors.take(name + ".columns", {-1}).values()) {
    if (column < 0 || column >= static_cast<float>(latent_width))
      fail("level ", quote(name), " has no column ", column);
    level.columns.push_back(static_cast<int32_t>(column));
  }
  level.scale = tensors.take(name + ".scale", {1}).data()[0];
  const auto search = json.at("search").get<std::string>();
  if (search != "thresholds" && search != "nearest" && search != "dot" && search != "cosine") {
    fail("the model uses the search ", quote(search), "; use a newer kinetok");
  }
  const int64_t count = search == "thresholds" ? read_digits(json.at("digits"), level)
                                               : read_table(json.at("codes").get<std::string>(), search,
                                                            std::ssize(level.columns), tensors, level);
  if (json.value("gains", false)) {
    const std::span<const float> gains = tensors.take(name + ".gains", {count}).values();
    level.gains.assign(gains.begin(), gains.end());
  }
  if (level.scale <= 0) fail("the scale of level ", quote(name), " must be positive");
  return count;
}

}  // namespace

Quantizer read_quantizer(TensorSource& tensors, int64_t latent_width, std::vector<int64_t>& codes) {
  const Json& json = tensors.file().description.at("quantizer");
  const bool plain = json.at("type") == "residual_vq";
  if (!plain && json["type"] != "residual_stack") {
    fail("the model uses the quantizer ", quote(json_text(json["type"])), "; use a newer kinetok");
  }
  const Json& list = json.at(plain ? "codebooks" : "levels");
  if (list.empty() || list.size() > limits::kLevels)
    fail("expected 1 to ", limits::kLevels, " levels, found ", list.size());
  Quantizer quantizer{.width = latent_width};
  for (const Json& entry : list) {
    Level& level = quantizer.levels.emplace_back();
    codes.push_back(plain ? read_table(entry.get<std::string>() + ".embed", "nearest", latent_width, tensors, level)
                          : read_level(entry, latent_width, tensors, level));
    quantizer.groups = std::max(quantizer.groups, level.group + 1);
  }
  return quantizer;
}

}  // namespace kinetok
