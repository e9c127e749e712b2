#include "program.h"

#include <unistd.h>

#include <cerrno>

#include "base/fail.h"
#include "base/platform.h"

namespace kinetok {

void become_torch_program(char** argv) {
  const std::filesystem::path sibling = platform::own_program().parent_path() / "kinetok-torch";
  execv(sibling.c_str(), argv);
  fail(sibling, ": cannot run it: ", std::generic_category().message(errno),
       "\nThis command needs a build with LibTorch, which scripts/run.sh makes, and pip with --no-build-isolation "
       "where PyTorch is installed.");
}

}  // namespace kinetok
