#pragma once

#include "clips/array_representation.h"

namespace kinetok {

/// The features of HumanML3D and KIT. They pass through as plain arrays, and errors are those of the joints that they
/// stand for.
class HumanMlRepresentation : public ArrayRepresentation {
 public:
  static constexpr const char* kKind = "humanml";

  /// That data set's rate and unit, if frames of this shape are HumanML3D's or KIT's.
  static std::optional<ArrayLayout> usual_layout(const Shape& frame_shape);

  explicit HumanMlRepresentation(ArrayLayout layout);

  nlohmann::json to_json() const override;
  std::string summary() const override;
  std::shared_ptr<const Representation> with_unit(double unit_mm) const override;
  std::string error_unit() const override { return "mm"; }
  Errors compare(const Clip& original, const Clip& decoded) const override;
  /// The local mean error.
  std::optional<double> distance_mm(const Array<float>& a, const Array<float>& b) const override;

 private:
  int64_t joints() const { return (features() + 1) / 12; }
  Errors joint_errors(std::span<const float> a, std::span<const float> b) const;
};

}  // namespace kinetok
