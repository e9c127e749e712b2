#include "report/curves.h"

#include <algorithm>
#include <fstream>
#include <map>

namespace kinetok {
namespace {

constexpr std::string_view kPerplexityPrefix = "perplexity_";

using CurvePoints = std::vector<std::array<double, 2>>;

/// Means of runs of neighbours.
Json thinned_curve(const CurvePoints& points) {
  constexpr size_t kMostPoints = 500;
  const size_t run = (points.size() + kMostPoints - 1) / kMostPoints;
  Json kept = Json::array();
  for (size_t first = 0; first < points.size(); first += run) {
    const size_t count = std::min(run, points.size() - first);
    std::array<double, 2> sum{};
    for (const auto& [step, value] : std::span(points).subspan(first, count)) sum = {sum[0] + step, sum[1] + value};
    kept.push_back({sum[0] / static_cast<double>(count), sum[1] / static_cast<double>(count)});
  }
  return kept;
}

/// A line for each level, or three for their spread if there are many.
void add_perplexities(std::map<std::string, CurvePoints>& lines, double step, std::vector<double> levels) {
  if (levels.size() <= 4) {
    for (size_t i = 0; i < levels.size(); ++i) lines[concat("level ", i + 1)].push_back({step, levels[i]});
    return;
  }
  std::ranges::sort(levels);
  lines["highest level"].push_back({step, levels.back()});
  lines["median level"].push_back({step, levels[levels.size() / 2]});
  lines["lowest level"].push_back({step, levels.front()});
}

}  // namespace

void for_each_record(const fs::path& metrics, const std::function<void(const Json&)>& visit) {
  std::ifstream in(metrics);
  for (std::string line; std::getline(in, line);) {
    Json record;
    try {
      record = parse_json(line);
    } catch (const Error&) {
      continue;
    }
    if (record.is_object() && record.value("step", Json()).is_number_integer() &&
        record.value("split", Json()).is_string())
      visit(record);
  }
}

std::vector<double> perplexities(const Json& record) {
  std::vector<double> levels;
  for (;;) {
    const auto found = record.find(concat(kPerplexityPrefix, levels.size() + 1));
    if (found == record.end() || !found->is_number()) return levels;
    levels.push_back(found->get<double>());
  }
}

Json training_curves(const fs::path& metrics) {
  constexpr size_t kMostWarnings = 10;
  std::map<std::string, std::map<std::string, CurvePoints>> charts;
  Json warnings = Json::array();
  for_each_record(metrics, [&](const Json& record) {
    const auto step = record["step"].get<double>();
    const std::string line = record["split"] == "train"                 ? "training"
                             : record.value("weights", Json()) == "ema" ? "validation, ema"
                                                                        : "validation, live";
    for (const auto& [name, value] : record.items()) {
      if (!value.is_number() || name == "step" || name == "skipped" || name.starts_with(kPerplexityPrefix)) continue;
      // A figure with fewer levels is named as "seam/15_levels". Those of the moving average share one chart.
      const size_t slash = name.find('/');
      if (slash == std::string::npos) {
        if (name != "tokens_per_second") charts[name][line].push_back({step, value.get<double>()});
      } else if (line == "validation, ema" && !name.starts_with("tokens_per_second")) {
        const std::string levels = name.substr(slash + 1, name.find('_', slash) - slash - 1);
        charts[name.substr(0, slash) + " with fewer levels"][levels].push_back({step, value.get<double>()});
      }
    }
    if (std::vector<double> levels = perplexities(record); !levels.empty())
      add_perplexities(charts["perplexity"], step, std::move(levels));
    if (record.contains("warning") && warnings.size() < kMostWarnings) warnings.push_back(record["warning"]);
  });
  Json curves{{"charts", Json::object()}, {"warnings", warnings}};
  for (const auto& [name, lines] : charts) {
    for (const auto& [line, points] : lines) curves["charts"][name][line] = thinned_curve(points);
  }
  return curves;
}

}  // namespace kinetok
