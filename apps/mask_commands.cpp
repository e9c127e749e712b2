#include "commands.h"

namespace kinetok {

TaskCommands add_mask_commands(CLI::App& app) {
  add_torch_command(app, "mask");
  return {};
}

}  // namespace kinetok
