#include "graph/jumps.h"

#include "base/finite.h"

namespace kinetok {

int64_t JumpCodes::columns_in(std::span<const int32_t> ids) const {
  int64_t columns = 0;
  while (columns < std::ssize(ids) && ids[columns] >= first_id()) columns += 2;
  return std::min<int64_t>(columns, std::ssize(ids));
}

std::optional<JumpCodes> read_jumps(const Json& description, int64_t features, int64_t stride,
                                    std::vector<Level>& levels) {
  if (!description.contains("jumps")) return std::nullopt;
  const Json& json = description["jumps"];
  JumpCodes jumps{json.at("features"),
                  json.at("reaches"),
                  stride,
                  levels.back().size(),
                  json_integer(json, "most", 0, std::ssize(levels) / 2),
                  json.at("ranges")};
  Level& first = levels.front();
  const auto is_feature = [&](int64_t feature) { return feature >= 0 && feature < features; };
  const auto rises = [](const std::array<float, 2>& range) { return range[0] <= range[1] && all_finite(range); };
  const bool has_ranges = jumps.ranges.empty() || std::ssize(jumps.ranges) == features;
  const auto is_plain = [&](const Level& level) {
    return &level == &first || (level.size() == jumps.codes && !level.predictor);
  };
  if (description.contains("path") || !first.digits.empty() || jumps.first_id() < 1 ||
      first.size() < jumps.first_id() || jumps.reaches.size() != jumps.features.size() || !all_finite(jumps.reaches) ||
      std::ranges::count(jumps.reaches, 0.0F) > 0 || !std::ranges::all_of(jumps.features, is_feature) ||
      !std::ranges::all_of(levels, is_plain) || !has_ranges || !std::ranges::all_of(jumps.ranges, rises))
    fail("the model's jumps do not fit its features and levels");
  first.codes = first.codes.slice(0, jumps.first_id());
  if (first.adapts) first.gains.resize(jumps.first_id());
  return jumps;
}

void write_jumps(const JumpCodes& jumps, ModelFile& file) {
  file.description["jumps"] = {
      {"features", jumps.features}, {"reaches", jumps.reaches}, {"most", jumps.most}, {"ranges", jumps.ranges}};
  file.version = std::max<int64_t>(file.version, 3);
}

}  // namespace kinetok
