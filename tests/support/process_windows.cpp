#include "support/support.h"
// It defines macros that other headers must not see.
#include <windows.h>

namespace kinetok::test {
namespace {

std::wstring wide(const std::string& text) { return fs::path(text).wstring(); }

HANDLE inheritable_file(const fs::path& path) {
  SECURITY_ATTRIBUTES inherited{sizeof(SECURITY_ATTRIBUTES), nullptr, TRUE};
  return CreateFileW(path.c_str(), GENERIC_WRITE, FILE_SHARE_READ, &inherited, CREATE_ALWAYS, 0, nullptr);
}

HANDLE handle_of(pid_t pid) { return reinterpret_cast<HANDLE>(pid); }

}  // namespace

void set_variable(const char* name, const std::string& value) { _wputenv_s(wide(name).c_str(), wide(value).c_str()); }

/// No argument may hold a double quote, and `pid_` holds the process's handle.
Process::Process(const std::vector<std::string>& arguments, const std::vector<std::string>& environment) {
  if (!environment.empty()) fail("the tests set no variables for a program on Windows");
  std::wstring line = wide(concat("\"" KINETOK_PROGRAM "\" \"", join(arguments, "\" \""), "\""));
  STARTUPINFOW start{.cb = sizeof(STARTUPINFOW),
                     .dwFlags = STARTF_USESTDHANDLES,
                     .hStdOutput = inheritable_file(streams_ / "out"),
                     .hStdError = inheritable_file(streams_ / "err")};
  PROCESS_INFORMATION process{};
  const bool started =
      CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &start, &process) != 0;
  CloseHandle(start.hStdOutput);
  CloseHandle(start.hStdError);
  if (!started) fail("cannot start " KINETOK_PROGRAM);
  CloseHandle(process.hThread);
  pid_ = reinterpret_cast<pid_t>(process.hProcess);
}

Process::~Process() {
  if (running()) TerminateProcess(handle_of(pid_), 1);
  CloseHandle(handle_of(pid_));
}

bool Process::running() { return WaitForSingleObject(handle_of(pid_), 0) == WAIT_TIMEOUT; }

Outcome Process::wait() {
  DWORD status = 0;
  WaitForSingleObject(handle_of(pid_), INFINITE);
  GetExitCodeProcess(handle_of(pid_), &status);
  return {static_cast<int>(status), read_text(streams_ / "out"), log()};
}

}  // namespace kinetok::test
