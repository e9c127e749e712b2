#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kinetok {

/// The kinematics of a URDF file, in metres and radians. Meshes and masses are not read, and no other file is opened.
struct Urdf {
  using Triple = std::array<double, 3>;

  struct Link {
    std::string name;
    Triple centre_of_mass{};
  };
  struct Joint {
    std::string name;
    std::string type;  // revolute, continuous, prismatic, fixed, floating or planar
    std::string parent;
    std::string child;
    Triple position{};
    Triple roll_pitch_yaw{};
    Triple axis{1, 0, 0};
    std::optional<std::array<double, 2>> limits;
    bool mimics = false;  // whether it follows another joint
  };

  std::vector<Link> links;
  std::vector<Joint> joints;  // in the order of the file
};

Urdf parse_urdf(std::string_view text);

}  // namespace kinetok
