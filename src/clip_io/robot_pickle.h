#pragma once

#include "clip_io/clip.h"
#include "parsers/pth.h"

/// The pickles in which GMR and ASAP keep a robot's motion.
namespace kinetok {

bool holds_robot_motion(const Pth& pth);
/// Rows of the root's position, its quaternion and the joints' values. `key` picks one of a file's several motions.
Clip read_robot_motion(Pth& pth, const std::string& key);

}  // namespace kinetok
