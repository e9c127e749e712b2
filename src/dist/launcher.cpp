#include "dist/launcher.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <thread>

#include "base/fail.h"
#include "dist/placement.h"

namespace kinetok::dist {
namespace {

/// After one rank fails, the others have this long to report it and end by themselves.
constexpr std::chrono::seconds kGrace(5);

volatile std::sig_atomic_t pending_signal = 0;

pid_t start_rank(const fs::path& program, const std::vector<char*>& argv, int rank) {
  setenv("RANK", concat(rank).c_str(), 1);
  setenv("LOCAL_RANK", concat(rank).c_str(), 1);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) fail("cannot start rank ", rank, ": ", std::strerror(errno));
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() == parent) execv(program.c_str(), argv.data());
  _exit(127);
}

}  // namespace

int launch_ranks(const fs::path& program, std::vector<std::string> arguments, int ranks) {
  std::string store = fs::temp_directory_path() / "kinetok-ranks-XXXXXX";
  const int descriptor = mkstemp(store.data());
  if (descriptor < 0) fail(store, ": cannot write: ", std::strerror(errno));
  close(descriptor);
  setenv(kStoreFileVariable, store.c_str(), 1);
  setenv("WORLD_SIZE", concat(ranks).c_str(), 1);
  setenv("LOCAL_WORLD_SIZE", concat(ranks).c_str(), 1);
  setenv("NCCL_SOCKET_IFNAME", "lo", 0);
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int received) { pending_signal = received; });

  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(), [](std::string& word) { return word.data(); });
  std::vector<pid_t> running(ranks);
  for (int rank = 0; rank < ranks; ++rank) running[rank] = start_rank(program, argv, rank);

  int result = 0;
  std::string death;
  auto deadline = std::chrono::steady_clock::time_point::max();
  for (int left = ranks; left > 0; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    const bool overdue = std::chrono::steady_clock::now() > deadline;
    const int forwarded = pending_signal;
    if (forwarded != 0) pending_signal = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      if (running[rank] == 0) continue;
      if (overdue || forwarded != 0) kill(running[rank], overdue ? SIGKILL : forwarded);
      int status = 0;
      if (waitpid(running[rank], &status, WNOHANG) <= 0) continue;
      running[rank] = 0;
      --left;
      if (WIFSIGNALED(status) && !overdue && death.empty()) {
        death =
            concat("rank ", rank, " was ended by signal ", WTERMSIG(status), " (", strsignal(WTERMSIG(status)), ")");
      }
      if (status != 0 && result == 0) {
        result = WIFEXITED(status) ? WEXITSTATUS(status) : 1;
        deadline = std::chrono::steady_clock::now() + kGrace;
      }
    }
  }
  unlink(store.c_str());
  if (!death.empty()) fail(death, "; all ranks have stopped");
  return result;
}

}  // namespace kinetok::dist
