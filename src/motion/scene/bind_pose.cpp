#include "motion/scene/bind_pose.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "motion/skeleton/skeleton.h"

namespace kinetok {
namespace {

using BoundNodes = std::vector<std::optional<AffineMatrix>>;

double uniform_scale(const AffineMatrix& matrix) { return math::cbrt(std::abs(matrix.determinant())); }
Quat rotation_part(const AffineMatrix& matrix) { return NodeState::from(matrix).rotation; }

/// The world matrix of each node: its bind matrix if it has one, or else its rest transform on its parent.
std::vector<AffineMatrix> bound_matrices(std::span<const Node> nodes, std::span<const NodePlacement> rest,
                                         const BoundNodes& bound) {
  std::vector<AffineMatrix> matrices(nodes.size());
  for (size_t n = 0; n < nodes.size(); ++n) {
    const int parent = nodes[n].parent;
    matrices[n] = bound[n].value_or(parent < 0 || !rest[parent].matrix.is_invertible()
                                        ? rest[n].matrix
                                        : matrices[parent] * rest[parent].matrix.inverse() * rest[n].matrix);
  }
  return matrices;
}

/// The median ratio of a bone's length in the scene to its length in the skin; empty if the skin has no bone.
std::optional<double> bone_length_ratio(std::span<const Node> nodes, std::span<const AffineMatrix> world,
                                        const Skin& skin) {
  std::vector<double> ratios;
  for (const auto& [node, matrix] : skin.bind_matrices) {
    const auto parent = skin.bind_matrices.find(nodes[node].parent);
    if (parent == skin.bind_matrices.end()) continue;
    const double length = norm(world[node].origin - world[parent->first].origin);
    if (std::isnormal(length)) ratios.push_back(length / norm(matrix.origin - parent->second.origin));
  }
  if (ratios.empty()) return {};
  std::ranges::sort(ratios);
  return ratios[ratios.size() / 2];
}

/// Whether one transform takes all of the skin's joints onto their nodes, so that the nodes are in the bind pose.
bool nodes_hold_bind_pose(std::span<const AffineMatrix> world, const Skin& skin, const AffineMatrix& mesh_to_world) {
  constexpr double kRounding = 1e-4;
  return std::ranges::all_of(skin.bind_matrices, [&](const auto& entry) {
    return half_angle_sine(rotation_part(mesh_to_world * entry.second), rotation_part(world[entry.first])) < kRounding;
  });
}

/// The transform from the space of a skin's mesh to the world; empty if the skin's matrices fit no skeleton.
std::optional<AffineMatrix> find_mesh_to_world(std::span<const Node> nodes, std::span<const AffineMatrix> world,
                                               const BoundNodes& bound, const Skin& skin) {
  constexpr double kScaleSlack = 0.1;
  for (const auto& [node, matrix] : skin.bind_matrices) {
    if (bound[node]) return world[node] * matrix.inverse();
  }
  const auto& [root, root_matrix] = *skin.bind_matrices.begin();
  const AffineMatrix by_root = world[root] * root_matrix.inverse();
  const double scale = bone_length_ratio(nodes, world, skin).value_or(uniform_scale(by_root));
  if (!std::isnormal(scale)) return {};
  const auto has_the_scale = [&](const AffineMatrix& matrix) {
    return std::abs(uniform_scale(matrix) / scale - 1) < kScaleSlack;
  };
  if (has_the_scale(by_root) && nodes_hold_bind_pose(world, skin, by_root)) return by_root;

  // The nodes are posed. The mesh's space is usually that of the world, of its node, or of the armature.
  std::vector<AffineMatrix> candidates{AffineMatrix{}};
  for (const int mesh : skin.mesh_nodes) candidates.push_back(world[mesh]);
  if (nodes[root].parent >= 0) candidates.push_back(world[nodes[root].parent]);
  std::erase_if(candidates, std::not_fn(has_the_scale));
  const auto angle_to_root = [&](const Quat& rotation) { return half_angle_sine(rotation, rotation_part(by_root)); };
  if (!candidates.empty())
    return std::ranges::min(candidates, {}, [&](const AffineMatrix& m) { return angle_to_root(rotation_part(m)); });

  // Otherwise its axes are taken to lie along the world's, with the root joint where its node is.
  AffineMatrix aligned =
      NodeState{{}, std::ranges::min(cube_rotations(), {}, angle_to_root), {{scale, scale, scale}}}.matrix();
  aligned.origin = world[root].origin - aligned.apply(root_matrix.origin);
  return aligned;
}

}  // namespace

std::vector<Transform> bind_transforms(std::span<const Node> nodes, std::vector<Skin> skins) {
  constexpr int kMostSkins = 100;  // each takes a pass over all nodes
  const std::vector<NodePlacement> rest = place_nodes(nodes, rest_states(nodes));
  for (Skin& skin : skins) {
    std::erase_if(skin.bind_matrices, [&](const auto& entry) {
      return !entry.second.is_invertible() || !rest[entry.first].matrix.is_invertible();
    });
  }
  std::ranges::stable_sort(skins, std::greater{}, [](const Skin& skin) { return skin.bind_matrices.size(); });
  BoundNodes bound(nodes.size());
  std::vector<AffineMatrix> world = bound_matrices(nodes, rest, bound);
  int used = 0;
  for (const Skin& skin : skins) {
    const auto is_bound = [&](const auto& entry) { return bound[entry.first].has_value(); };
    if (used == kMostSkins || std::ranges::all_of(skin.bind_matrices, is_bound)) continue;
    const std::optional<AffineMatrix> mesh_to_world = find_mesh_to_world(nodes, world, bound, skin);
    if (!mesh_to_world) continue;
    for (const auto& [node, matrix] : skin.bind_matrices) bound[node] = bound[node].value_or(*mesh_to_world * matrix);
    world = bound_matrices(nodes, rest, bound);
    ++used;
  }
  if (used == 0) return {};
  std::vector<Transform> transforms(nodes.size());
  for (size_t n = 0; n < nodes.size(); ++n) {
    // Only the change from rest is decomposed, so that a mirrored node keeps the axes that its joint has in clips.
    const Quat change = rest[n].matrix.is_invertible() ? rotation_part(world[n] * rest[n].matrix.inverse()) : Quat{};
    transforms[n] = {normalized(change * rest[n].rotation), world[n].origin};
    if (!std::isfinite(norm(Vec3::from(to_offset(world[n].origin).data())))) return {};
  }
  return transforms;
}

}  // namespace kinetok
