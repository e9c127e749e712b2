#include "commands.h"

namespace kinetok {

TaskCommands add_lift_commands(CLI::App& app) {
  add_torch_command(app, "lift");
  return {};
}

}  // namespace kinetok
