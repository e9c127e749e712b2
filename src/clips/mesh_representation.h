#pragma once

#include "clips/array_representation.h"
#include "clips/shape_basis.h"

namespace kinetok {

/// What a model keeps of a mesh.
struct MeshLayout {
  Topology topology;
  std::vector<float> mean;      // [vertices, 3]
  std::vector<int16_t> shapes;  // [shapes, vertices, 3]; each is a direction, scaled to fill the range
  std::string extension = ".obj";
  double fps = 30;
  std::optional<double> unit_mm;

  void set_basis(const ShapeBasis& basis);
};

MeshLayout mesh_layout_from_json(const nlohmann::json& json);

/// Mesh sequences of one topology. A frame's features are its weights on a few principal shapes, so the network's
/// size and cost do not grow with the number of vertices.
class MeshRepresentation : public Representation {
 public:
  static constexpr const char* kKind = "mesh";

  explicit MeshRepresentation(MeshLayout layout);

  nlohmann::json to_json() const override;
  std::string summary() const override;
  std::string extension() const override { return layout_.extension; }
  std::vector<std::string> extensions() const override { return {".obj", ".ply"}; }
  int64_t features() const override { return basis_.shapes.rows(); }
  double fps() const override { return layout_.fps; }

  Extracted extract(const Clip& clip) const override;
  std::vector<Array<float>> training_sequences(const Clip& clip) const override { return {extract(clip).frames}; }
  std::vector<float> scales(std::span<const double> variance) const override;

  std::vector<int64_t> feature_counts(const Framing& framing) const override { return {framing.frames()}; }
  Clip restore(const Array<float>& frames, const Framing& framing, const RootPath& root) const override;

  std::unique_ptr<Chart> chart(const Framing& /*framing*/, std::span<const float> /*reference*/) const override {
    return std::make_unique<ValueChart>(layout_.mean, 3, layout_.unit_mm.value_or(1), &basis_.shapes);
  }

  std::shared_ptr<const Representation> with_unit(double unit_mm) const override;
  std::string error_unit() const override { return layout_.unit_mm ? "mm" : "data units"; }
  Errors compare(const Clip& original, const Clip& decoded) const override;

 private:
  int64_t vertices() const { return std::ssize(layout_.mean) / 3; }

  MeshLayout layout_;
  ShapeBasis basis_;
};

}  // namespace kinetok
