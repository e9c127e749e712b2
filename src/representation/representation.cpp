#include "representation/representation.h"

#include "base/json.h"
#include "corrections/pose_coordinates.h"
#include "features/axis_angle_features.h"
#include "features/robot_features.h"

namespace kinetok {

int64_t Representation::least_format_version() const {
  if (is_standard_body() || robot() != nullptr || (is_array() && !layout_if<ArrayLayout>()->quaternions.empty()))
    return 3;
  if (actions == nullptr) return 1;
  const auto snaps_when_near = [](const ActionChannel& channel) { return channel.snap_distance.has_value(); };
  return !actions->rotations.empty() || std::ranges::any_of(actions->channels, snaps_when_near) ? 3 : 2;
}

Representation array_representation(ArrayLayout layout, const Measure& measure) {
  if (measure.unit_mm) layout.unit_mm = measure.unit_mm;
  const auto features = std::make_shared<ArrayFeatures>(layout);
  const int64_t point_width = layout.has_points() ? layout.frame_shape[1] : 1;
  const double unit = layout.has_points() ? layout.unit_mm.value_or(1) : 1;
  const auto system = [=](const ClipMetadata& /*metadata*/, std::span<const float> reference) {
    return std::make_unique<ValueCoordinates>(reference, point_width, unit);
  };
  std::vector<std::string> extensions = clip_extensions(ClipFamily::kArray);
  std::ranges::copy(clip_extensions(ClipFamily::kTable), std::back_inserter(extensions));
  return {features,
          features,
          layout.humanml ? humanml_metric(layout) : point_metric(layout),
          {system},
          {".npy", extensions, layout.source_fps, layout.key, layout.data_format, layout.humanml},
          &features->layout()};
}

Representation action_representation(ActionLayout layout) {
  Representation representation = array_representation(layout.array);
  const auto features = std::make_shared<ActionFeatures>(std::move(layout));
  representation.features = features;
  representation.training = features;
  representation.actions = &features->actions();
  representation.layout = &features->layout();
  representation.metric = action_metric(features->actions());
  return representation;
}

Representation mesh_representation(MeshLayout layout, const Measure& measure) {
  if (measure.unit_mm) layout.unit_mm = measure.unit_mm;
  const auto features = std::make_shared<MeshFeatures>(std::move(layout));
  const MeshLayout* own = &features->layout();
  const auto system = [=](const ClipMetadata& /*metadata*/, std::span<const float> /*reference*/) {
    return std::make_unique<ValueCoordinates>(own->mean, 3, own->unit_mm.value_or(1), &features->basis().shapes);
  };
  return {features,
          features,
          point_metric({.frame_shape = {std::ssize(own->mean) / 3, 3}, .unit_mm = own->unit_mm}),
          {system},
          {own->extension, clip_extensions(ClipFamily::kMesh), own->fps},
          own};
}

Representation skeleton_representation(const PoseLayout& layout, const Measure& measure) {
  const auto features = std::make_shared<SkeletonFeatures>(layout);
  const std::optional<double> given = measure.unit_mm;
  Corrections corrections{[=](const ClipMetadata& metadata, std::span<const float> reference) {
    const PoseLayout own = features->layout().with_difference(metadata.difference);
    return std::make_unique<PoseCoordinates>(own, metadata.body ? *metadata.body : own.body, reference,
                                             given.value_or(own.conventions.unit_mm));
  }};
  corrections.unit_given = given.has_value();
  if (!layout.unit_trusted && !measure.unit_mm) {
    corrections.refusal = concat("--max_error is in millimetres, and the model's unit_mm (", layout.conventions.unit_mm,
                                 ") is a guess that fits no usual unit; give --unit_mm");
  }
  return {features,
          features,
          skeleton_metric(layout, given),
          corrections,
          {".bvh", clip_extensions(ClipFamily::kSkeletal), layout.fps},
          &features->layout()};
}

Representation robot_representation(const PoseLayout& layout) {
  if (!layout.robot) fail("the model is for a robot, and does not describe one");
  const auto features = std::make_shared<RobotFeatures>(layout);
  const auto system = [=](const ClipMetadata& metadata, std::span<const float> reference) {
    return stand_in_coordinates(features->layout(), metadata, reference, kMmPerMetre);
  };
  return {features,
          features,
          skeleton_metric(layout, {}),
          {system},
          {".csv", {".csv", ".tsv", ".npy", ".npz", ".pkl"}, layout.fps},
          &features->layout()};
}

Representation axis_angle_representation(PoseLayout layout, bool measured, const Measure& measure) {
  layout.smpl = true;
  const double unit_mm = measure.unit_mm.value_or(layout.conventions.unit_mm);
  const int64_t expressions = expression_count(layout.body.skeleton);
  const int64_t joints = body_joint_count(layout.body.skeleton);
  Skeleton rig = measured ? layout.body.skeleton : Skeleton();
  if (!measure.skeleton.empty()) rig = axis_angle_rig(joints, expressions, unit_mm, measure.skeleton);
  const auto features = std::make_shared<AxisAngleFeatures>(layout, !rig.empty());
  Corrections corrections{[=](const ClipMetadata& metadata, std::span<const float> reference) {
    return stand_in_coordinates(features->layout(), metadata, reference, unit_mm);
  }};
  if (rig.empty())
    corrections.refusal = "--max_error is in millimetres, and needs a model that was trained with --skeleton";
  return {features,
          features,
          rig.empty() ? rotation_metric(layout, joints, unit_mm) : skeleton_metric(layout, unit_mm, rig),
          corrections,
          {".npz", pose_extensions(), layout.fps},
          &features->layout()};
}

Representation representation_from_json(const Json& json, const Measure& measure) {
  return reading_json("the representation", [&] {
    const auto kind = json.at("kind").get<std::string>();
    if (kind == AxisAngleFeatures::kKind)
      return axis_angle_representation(layout_from_json(json), json.at("measured").get<bool>(), measure);
    if (!measure.skeleton.empty()) {
      fail_usage("--skeleton is for AMASS-style poses, and the model is for ",
                 representation_from_json(json).features->summary());
    }
    if (kind == SkeletonFeatures::kKind) return skeleton_representation(layout_from_json(json), measure);
    if (kind == RobotFeatures::kKind) return robot_representation(layout_from_json(json));
    if (kind == ActionFeatures::kKind) return action_representation(action_layout_from_json(json));
    if (kind == MeshFeatures::kKind) return mesh_representation(mesh_layout_from_json(json), measure);
    if (kind == ArrayFeatures::kKind || kind == ArrayFeatures::kHumanMlKind)
      return array_representation(array_layout_from_json(json), measure);
    fail("the model is for clips of kind ", quote(kind), ", which this version of kinetok does not know");
  });
}

}  // namespace kinetok
