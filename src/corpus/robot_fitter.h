#pragma once

#include "corpus/fitter.h"

namespace kinetok {

/// For rows of the robot that `options.urdf` describes.
std::unique_ptr<Fitter> make_robot_fitter(const CorpusOptions& options);

}  // namespace kinetok
