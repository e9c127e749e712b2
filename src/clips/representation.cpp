#include "clips/representation.h"

#include "base/json.h"
#include "clips/array_representation.h"
#include "clips/axis_angle_representation.h"
#include "clips/humanml_representation.h"
#include "clips/mesh_representation.h"
#include "clips/skeleton_representation.h"

namespace kinetok {

namespace {

// Bins of the tails: each is 1% wider than the one before.
constexpr double kLeastDistance = 1e-9;
constexpr double kBinsPerE = 100;

}  // namespace

void Errors::add_to_tail(const std::string& name, double distance) {
  const double clamped = std::isnan(distance) ? 1e30 : std::clamp(distance, kLeastDistance, 1e30);
  const auto bin = static_cast<size_t>(std::log(clamped / kLeastDistance) * kBinsPerE);
  std::vector<int64_t>& counts = tails[name];
  if (bin >= counts.size()) counts.resize(bin + 1);
  ++counts[bin];
}

double Errors::quantile(const std::string& name, double share) const {
  const std::vector<int64_t>& counts = tails.at(name);
  double wanted = share * std::accumulate(counts.begin(), counts.end(), 0.0);
  size_t bin = 0;
  while (bin + 1 < counts.size() && (wanted -= static_cast<double>(counts[bin])) > 0) ++bin;
  return bin == 0 ? 0 : kLeastDistance * std::exp((static_cast<double>(bin) + 0.5) / kBinsPerE);
}

Errors& Errors::operator+=(const Errors& other) {
  if (other.frames == 0) return *this;
  frames += other.frames;
  const double share = static_cast<double>(other.frames) / static_cast<double>(frames);
  for (const auto& [name, value] : other.means) means[name] += (value - means[name]) * share;
  for (const auto& [name, value] : other.maxima) maxima[name] = std::max(maxima[name], value);
  for (const auto& [name, counts] : other.tails) {
    std::vector<int64_t>& own = tails[name];
    own.resize(std::max(own.size(), counts.size()));
    std::transform(counts.begin(), counts.end(), own.begin(), own.begin(), std::plus());
  }
  return *this;
}

Clip Representation::blank(const Framing& framing) const {
  const std::vector<int64_t> counts = feature_counts(framing);
  const Array<float> frames({std::accumulate(counts.begin(), counts.end(), int64_t{0}), features()});
  return restore(frames, framing, integrate(root_steps(frames), {}));
}

std::shared_ptr<const Representation> representation_from_json(const Json& json) {
  return reading_json("the representation", [&]() -> std::shared_ptr<const Representation> {
    const auto kind = json.at("kind").get<std::string>();
    if (kind == SkeletonRepresentation::kKind) return std::make_shared<SkeletonRepresentation>(layout_from_json(json));
    if (kind == ArrayRepresentation::kKind) return std::make_shared<ArrayRepresentation>(array_layout_from_json(json));
    if (kind == HumanMlRepresentation::kKind)
      return std::make_shared<HumanMlRepresentation>(array_layout_from_json(json));
    if (kind == MeshRepresentation::kKind) return std::make_shared<MeshRepresentation>(mesh_layout_from_json(json));
    if (kind == AxisAngleRepresentation::kKind) {
      return std::make_shared<AxisAngleRepresentation>(layout_from_json(json), json.at("measured").get<bool>());
    }
    fail("the model is for clips of kind ", quote(kind), ", which this version of kinetok does not know");
  });
}

}  // namespace kinetok
