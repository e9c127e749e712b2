#pragma once

#include "clip_io/clip_formats.h"
#include "corrections/coordinates.h"
#include "features/mesh_features.h"
#include "metrics/metric.h"

namespace kinetok {

/// The files that a model was trained on.
struct ClipSource {
  std::string extension;                // of those that it writes, unless asked otherwise
  std::vector<std::string> extensions;  // of those that it takes from a folder
  double fps = 0;                       // of those that do not give theirs
  std::string key;                      // the array of a .npz file; or empty
  std::string data_format;              // which files of an audio2photoreal folder; or empty
  bool converts = false;                // whether it takes other skeletal clips too
};

/// All that a model knows of its kind of clip. Copies share the parts.
struct Representation {
  std::shared_ptr<const Features> features;
  std::shared_ptr<const TrainingFeatures> training;
  std::shared_ptr<const Metric> metric;
  Corrections corrections;
  ClipSource source;
  /// What a frame is made of. It belongs to `features`.
  std::variant<const ArrayLayout*, const PoseLayout*, const MeshLayout*> layout;
  const ActionLayout* actions = nullptr;  // set if the arrays are a robot's actions; it too belongs to `features`

  /// Whether the features are poses of a skeleton, which SMPL poses are too.
  bool has_skeleton() const { return std::holds_alternative<const PoseLayout*>(layout); }
  bool is_smpl() const { return has_skeleton() && layout_if<PoseLayout>()->smpl; }
  bool is_standard_body() const { return has_skeleton() && layout_if<PoseLayout>()->standard_body; }
  /// Null unless the clips are the rows of a robot with a URDF.
  const Robot* robot() const { return has_skeleton() ? layout_if<PoseLayout>()->robot.get() : nullptr; }
  bool is_array() const { return std::holds_alternative<const ArrayLayout*>(layout); }
  /// Whether the arrays are the features of HumanML3D or KIT.
  bool is_humanml() const { return is_array() && layout_if<ArrayLayout>()->humanml; }

  /// The oldest version of the model file whose readers understand all of it.
  int64_t least_format_version() const;

  /// Null if the layout is another.
  template <class Layout>
  const Layout* layout_if() const {
    return std::holds_alternative<const Layout*>(layout) ? std::get<const Layout*>(layout) : nullptr;
  }
};

/// How the user wants distances measured, in place of the model's own way. It changes no feature.
struct Measure {
  std::optional<double> unit_mm;
  fs::path skeleton;  // a BVH file with the bone offsets for AMASS-style poses
};

Representation array_representation(ArrayLayout layout, const Measure& measure = {});
Representation action_representation(ActionLayout layout);
Representation mesh_representation(MeshLayout layout, const Measure& measure = {});
Representation skeleton_representation(const PoseLayout& layout, const Measure& measure = {});
/// The layout has a `robot`.
Representation robot_representation(const PoseLayout& layout);
/// `measured` says that the rig's offsets are the user's, so that distances on it mean something.
Representation axis_angle_representation(PoseLayout layout, bool measured, const Measure& measure = {});

/// Reads what `Features::to_json` gave.
Representation representation_from_json(const nlohmann::json& json, const Measure& measure = {});

}  // namespace kinetok
