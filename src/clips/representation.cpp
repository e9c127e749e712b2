#include "clips/representation.h"

#include "base/json.h"
#include "clips/array_representation.h"
#include "clips/axis_angle_representation.h"
#include "clips/humanml_representation.h"
#include "clips/mesh_representation.h"
#include "clips/skeleton_representation.h"

namespace kinetok {

Errors& Errors::operator+=(const Errors& other) {
  if (other.frames == 0) return *this;
  frames += other.frames;
  const double share = static_cast<double>(other.frames) / static_cast<double>(frames);
  for (const auto& [name, value] : other.means) means[name] += (value - means[name]) * share;
  for (const auto& [name, value] : other.maxima) maxima[name] = std::max(maxima[name], value);
  return *this;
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
