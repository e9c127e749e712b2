#include "program.h"

#include <cerrno>

#include "base/fail.h"
#include "files/system.h"

#ifdef __linux__
#include <unistd.h>
#endif

namespace kinetok {

void become_torch_program([[maybe_unused]] char** argv) {
#ifdef __linux__
  const std::filesystem::path sibling = system::own_program().parent_path() / "kinetok-torch";
  execv(sibling.c_str(), argv);
  fail("this command needs the trainer, and ", sibling, " cannot be run: ", std::generic_category().message(errno),
       "\nInstall it with: pip install 'kinetok[train]'\nor, in kinetok's checkout: pip install . ./trainer");
#else
  fail("this command needs the trainer, which runs only on Linux. On Windows, install kinetok[train] in WSL");
#endif
}

}  // namespace kinetok
