#pragma once

#include "commands.h"

namespace kinetok {

/// `splat` needs no LibTorch, so both programs have it.
void add_splat_commands(CLI::App& app);
void add_camera_commands(CLI::App& app);

}  // namespace kinetok
