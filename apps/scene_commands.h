#pragma once

#include <iostream>

#include "base/notes.h"
#include "commands.h"

namespace kinetok {

/// `splat` needs no LibTorch, so both programs have it.
void add_splat_commands(CLI::App& app);
void add_camera_commands(CLI::App& app);

inline Notes notes_on_stderr() {
  return {[](const std::string& text) { std::cerr << text + "\n"; },
          [](const std::string& text) { std::cerr << "warning: " + text + "\n"; }};
}

}  // namespace kinetok
