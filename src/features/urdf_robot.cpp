#include "features/urdf_robot.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/limits.h"
#include "parsers/urdf.h"

namespace kinetok {
namespace {

bool has_value(const Urdf::Joint& joint) {
  return !joint.mimics && (joint.type == "revolute" || joint.type == "continuous" || joint.type == "prismatic");
}

Transform origin_of(const Urdf::Joint& joint) {
  const auto [roll, pitch, yaw] = joint.roll_pitch_yaw;
  return {Quat::about(2, yaw) * Quat::about(1, pitch) * Quat::about(0, roll), {joint.position}};
}

class RobotBuilder {
 public:
  explicit RobotBuilder(const Urdf& urdf) {
    for (const Urdf::Link& link : urdf.links) centres_[link.name] = {link.centre_of_mass};
    std::set<std::string> children;
    for (const Urdf::Joint& joint : urdf.joints) {
      if (!children.insert(joint.child).second) fail("link ", quote(joint.child), " is the child of two joints");
      below_[joint.parent].push_back(&joint);
      if (has_value(joint)) orders_[&joint] = std::ssize(orders_);
    }
    std::vector<std::string> roots;
    for (const auto& [link, joints] : below_) {
      if (!children.contains(link)) roots.push_back(link);
    }
    if (orders_.empty()) fail("it has no revolute, continuous or prismatic joint");
    if (roots.size() != 1)
      fail("expected one link that no joint carries, found ", roots.size(), ": ", quote(join(roots, ", ")));
    // The rows place the link that floats, and not the world that it floats in.
    std::string root = roots.front();
    while (below_[root].size() == 1 &&
           (below_[root].front()->type == "floating" || below_[root].front()->type == "planar"))
      root = below_[root].front()->child;
    add_joint(root, -1, {}, /*moves=*/true);
    add_below(root, 0, {}, 0);
    if (robot.joints.size() != orders_.size())
      fail("some of its joints form a loop, and are not joined to ", quote(root));
  }

  Robot robot;

 private:
  int add_joint(const std::string& name, int parent, const Vec3& offset, bool moves) {
    using enum Channel;
    Joint& joint =
        robot.skeleton.emplace_back(Joint{name, parent, to_offset(offset), {kZRotation, kYRotation, kXRotation}});
    if (moves) joint.channels.insert(joint.channels.begin(), {kXPosition, kYPosition, kZPosition});
    return static_cast<int>(robot.skeleton.size()) - 1;
  }

  /// Keeps the farthest of a joint's tips.
  void offer_tip(int joint, const Vec3& tip) {
    std::vector<Offset>& tips = robot.skeleton[joint].end_sites;
    if (norm(tip) > (tips.empty() ? 0 : norm(Vec3::from(tips.front().data())))) tips = {to_offset(tip)};
  }

  /// `link` lies at `place` in the space of the skeleton's joint `owner`.
  void add_below(const std::string& link, int owner, const Transform& place, int depth) {
    if (depth >= limits::kNesting) fail("its joints are nested more than ", limits::kNesting, " deep");
    // A last link reaches about twice as far as its centre of mass.
    if (below_[link].empty() && owner > 0) offer_tip(owner, place.apply(centres_[link] * 2));
    for (const Urdf::Joint* joint : below_[link]) {
      const Transform origin = place * origin_of(*joint);
      if (!has_value(*joint)) {
        if (joint->type != "fixed" && !joint->mimics)
          fail("joint ", quote(joint->name), ": expected the type revolute, continuous, prismatic or fixed, found ",
               quote(joint->type));
        add_below(joint->child, owner, origin, depth + 1);
        continue;
      }
      const Vec3 axis = unit_or({joint->axis}, {});
      if (axis == Vec3{}) fail("joint ", quote(joint->name), " has an axis of length 0");
      const bool slides = joint->type == "prismatic";
      robot.joints.push_back({origin.rotation, axis, slides, joint->limits, orders_[joint]});
      add_below(joint->child, add_joint(joint->name, owner, origin.translation, slides), {}, depth + 1);
    }
  }

  std::map<std::string, Vec3> centres_;
  std::map<std::string, std::vector<const Urdf::Joint*>> below_;  // by the name of the parent link
  std::map<const Urdf::Joint*, int64_t> orders_;
};

}  // namespace

Robot read_robot(const fs::path& urdf) {
  return in_file(urdf, [&] { return RobotBuilder(parse_urdf(MappedFile(urdf).bytes())).robot; });
}

}  // namespace kinetok
