#pragma once

#include "files/file.h"
#include "motion/robot/robot.h"

namespace kinetok {

/// The robot of a URDF file, without a `format`. Fixed joints, and joints that mimic another, become part of their
/// parents. Errors name the file.
Robot read_robot(const fs::path& urdf);

}  // namespace kinetok
