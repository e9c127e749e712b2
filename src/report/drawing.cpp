#include "report/drawing.h"

#include "features/robot_features.h"
#include "motion/humanml/humanml.h"
#include "report/page.h"
#include "report/simplify.h"

namespace kinetok {
namespace {

constexpr int64_t kMostDrawnPoints = 1000;

/// Joints, and then End Sites.
Drawing draw(const PoseLayout& model, const Clip& original, std::optional<double> unit_mm) {
  const Clip posed = on_skeleton(model, original);
  const Skeleton& rig = posed.skeleton();
  const PoseLayout own = layout_of_clip(model, posed);
  const Conventions& conventions = own.conventions;
  Json layout{{"kind", "skeleton"},
              {"unit", original.is<AxisAnglePoses>() ? "mm on the model's rig" : "mm"},
              {"of", rig.size()},
              {"up", conventions.up_axis},
              {"root", conventions.root_joint},
              {"edges", Json::array()}};
  int64_t count = std::ssize(rig);
  for (int joint = 0; joint < std::ssize(rig); ++joint) {
    layout["names"].push_back(page_name(rig[joint].name));
    // What lies above the joint that travels stands still, and is no part of the body.
    if (rig[joint].parent >= 0 && joint != conventions.root_joint)
      layout["edges"].push_back({rig[joint].parent, joint});
    if (!rig[joint].end_sites.empty()) layout["edges"].push_back({joint, count++});
  }
  const double unit = unit_mm.value_or(conventions.unit_mm);
  return {layout, [model = own, rig, count, unit](const Clip& given, std::span<const int64_t> frames) {
            const Clip rigged = given.is<Skeleton>() ? Clip() : on_skeleton(model, given);
            const Clip& clip = given.is<Skeleton>() ? given : rigged;
            Array<float> points({std::ssize(frames), count, 3});
            float* out = points.data();
            const auto add = [&](const Vec3& point) {
              const Vec3 upright = (model.turn * model.axes).rotate(point);
              for (const double value : upright.at) *out++ = static_cast<float>(value * unit);
            };
            for (const int64_t frame : frames) {
              const Pose pose =
                  world_pose(clip.skeleton(), model.conventions.position_channels, clip.values.row(frame));
              for (const Transform& joint : pose) add(joint.translation);
              for (size_t joint = 0; joint < rig.size(); ++joint) {
                if (rig[joint].end_sites.empty()) continue;
                const std::vector<Offset>& tips = clip.skeleton()[joint].end_sites;
                add(pose[joint].apply(Vec3::from((tips.empty() ? rig[joint].end_sites : tips).front().data())));
              }
            }
            return points;
          }};
}

/// Some of the points of frames that are [total, width].
struct PointChoice {
  std::vector<int64_t> chosen;
  int64_t total = 0;
  int64_t width = 3;
  std::optional<double> unit_mm;
  std::optional<int64_t> angle;  // the channel that the model brings into [0, 2 pi)
};

Drawing point_drawing(Json layout, const char* noun, const PointChoice& choice) {
  layout.update({{"unit", choice.unit_mm ? "mm" : "data units"}, {"of", choice.total}});
  for (const int64_t point : choice.chosen) layout["names"].push_back(concat(noun, " ", point));
  const int64_t drawn_width = layout["kind"] == "curves" ? 1 : 3;
  return {layout, [choice, drawn_width](const Clip& clip, std::span<const int64_t> frames) {
            Array<float> points({std::ssize(frames), std::ssize(choice.chosen), drawn_width});
            float* out = points.data();
            for (const int64_t frame : frames) {
              for (const int64_t point : choice.chosen) {
                for (int64_t axis = 0; axis < choice.width; ++axis) {
                  const int64_t channel = point * choice.width + axis;
                  double value = clip.values.data()[frame * choice.total * choice.width + channel];
                  if (channel == choice.angle) value -= 2 * kPi * std::floor(value / (2 * kPi));
                  out[axis] = static_cast<float>(value * choice.unit_mm.value_or(1));
                }
                out += drawn_width;
              }
            }
            return points;
          }};
}

Drawing draw(const MeshLayout& layout, const Clip& /*original*/, std::optional<double> unit_mm) {
  const SimpleMesh mesh = simplify(layout.mean, layout.topology, kMostDrawnPoints);
  return point_drawing({{"kind", mesh.triangles.empty() ? "points" : "mesh"}, {"triangles", mesh.triangles}}, "vertex",
                       {mesh.vertices, std::ssize(layout.mean) / 3, 3, unit_mm ? unit_mm : layout.unit_mm});
}

Json skeleton_layout(const humanml::Rig& rig, int up_axis) {
  Json layout{{"kind", "skeleton"}, {"unit", "mm"}, {"of", rig.size()}, {"up", up_axis}, {"root", 0}};
  for (int joint = 0; joint < std::ssize(rig); ++joint) {
    layout["names"].push_back(rig[joint].name);
    if (joint > 0) layout["edges"].push_back({rig[joint].parent, joint});
  }
  return layout;
}

/// The joints that HumanML3D's or KIT's features stand for.
Drawing draw_humanml(const ArrayLayout& layout, double unit_mm) {
  const int64_t joints = layout.humanml_joints();
  return {skeleton_layout(humanml::rig(joints), 1), [=](const Clip& clip, std::span<const int64_t> frames) {
            const int64_t length = clip.values.shape()[layout.batch_size(clip.values.shape()) > 0 ? 1 : 0];
            Array<float> points({std::ssize(frames), joints, 3});
            Array<float> positions;
            for (int64_t i = 0, item = -1; i < points.rows(); ++i) {
              if (std::exchange(item, frames[i] / length) != frames[i] / length) {
                const int64_t size = length * layout.width();
                positions = layout.joint_positions(clip.values.values().subspan(item * size, size));
              }
              std::ranges::transform(positions.row(frames[i] % length), points.row(i).begin(),
                                     [&](float value) { return static_cast<float>(value * unit_mm); });
            }
            return points;
          }};
}

Drawing draw(const ArrayLayout& layout, const Clip& original, std::optional<double> unit_mm) {
  if (layout.humanml) return draw_humanml(layout, unit_mm.value_or(layout.unit_mm.value_or(1)));
  const Shape& shape = layout.frame_shape;
  PointChoice choice{.total = shape[0], .width = shape.size() == 2 ? shape[1] : 1, .angle = layout.wrapped_channel};
  if (shape.size() == 2) choice.unit_mm = unit_mm ? unit_mm : layout.unit_mm;
  const int64_t count = std::min(choice.total, kMostDrawnPoints);
  for (int64_t i = 0; i < count; ++i) choice.chosen.push_back(i * choice.total / count);
  if (choice.width == 1) return point_drawing({{"kind", "curves"}}, "channel", choice);
  const std::optional<humanml::Stance> stance = humanml::stance_of(original.values);
  if (!stance) return point_drawing({{"kind", "points"}}, "point", choice);
  choice.unit_mm = choice.unit_mm.value_or(stance->unit_mm);
  return {skeleton_layout(humanml::rig(choice.total), stance->up_axis), point_drawing({}, "joint", choice).points};
}

}  // namespace

Drawing drawing_of(const Representation& representation, const Clip& original, std::optional<double> unit_mm) {
  Drawing drawing =
      std::visit([&](const auto* layout) { return draw(*layout, original, unit_mm); }, representation.layout);
  const ActionLayout* actions = representation.actions;
  if (actions == nullptr || !actions->named || representation.features->width() > kMostDrawnPoints) return drawing;
  drawing.layout["names"].clear();
  for (const ActionChannel& channel : actions->channels) drawing.layout["names"].push_back(page_name(channel.name));
  return drawing;
}

}  // namespace kinetok
