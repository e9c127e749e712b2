#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "files/system.h"

namespace kinetok::system {
namespace {

[[noreturn]] void throw_error(int code = errno) { throw std::system_error(code, std::generic_category()); }

/// The file that this code was loaded from, as the dynamic loader names it.
std::filesystem::path loaded_file() {
  static const char kInThisFile = 0;
  Dl_info loaded{};
  return dladdr(&kInThisFile, &loaded) != 0 ? loaded.dli_fname : "";
}

}  // namespace

std::string_view map(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) throw_error();
  struct stat status{};
  void* const address =
      fstat(file, &status) == 0 ? mmap(nullptr, status.st_size, PROT_READ, MAP_SHARED, file, 0) : MAP_FAILED;
  const int code = errno;
  close(file);
  if (address == MAP_FAILED) throw_error(code);
  return {static_cast<const char*>(address), static_cast<size_t>(status.st_size)};
}

void unmap(std::string_view bytes) { munmap(const_cast<char*>(bytes.data()), bytes.size()); }

Handle create_new(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0 && errno != EEXIST) throw_error();
  if (file < 0) return kNoHandle;
  flock(file, LOCK_EX);
  // Another process may have removed the file as abandoned before it was locked.
  if (struct stat status{}; fstat(file, &status) != 0 || status.st_nlink > 0) return file;
  close(file);
  return kNoHandle;
}

void write(Handle file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(static_cast<int>(file), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw_error();
    if (written > 0) bytes.remove_prefix(written);
  }
}

void sync(Handle file) {
  if (fsync(static_cast<int>(file)) != 0) throw_error();
}

void close(Handle file) { ::close(static_cast<int>(file)); }

void remove_if_abandoned(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
  if (file < 0) return;
  if (flock(file, LOCK_SH | LOCK_NB) == 0) unlink(path.c_str());
  close(file);
}

void check_writable(const std::filesystem::path& folder) {
  if (access(folder.c_str(), W_OK | X_OK) != 0) throw_error();
}

Handle lock(const std::filesystem::path& path, bool wait) {
  int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0 && errno == EISDIR) file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) throw_error();
  while (flock(file, wait ? LOCK_EX : LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) {
      close(file);
      return kNoHandle;
    }
    if (errno != EINTR) break;
  }
  return file;
}

std::filesystem::path own_program() {
#ifdef __linux__
  return std::filesystem::read_symlink("/proc/self/exe");  // there, the loader has only the name that it was called by
#else
  return std::filesystem::canonical(loaded_file());
#endif
}

std::filesystem::path own_code_file() {
  const std::filesystem::path file = loaded_file();
  const bool is_library = file.filename().native().find(".so") != std::string::npos;
  return is_library ? std::filesystem::canonical(file) : own_program();
}

}  // namespace kinetok::system
