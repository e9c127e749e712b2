#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>

#include "base/fail.h"

namespace kinetok {
namespace {

[[noreturn]] void fail_with_errno(const fs::path& path, std::string_view action, int code = errno) {
  fail(path, ": cannot ", action, ": ", std::generic_category().message(code));
}

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

std::string temporary_prefix(const fs::path& path) {
  return concat(".", path.filename().string().substr(0, 200), ".partial-");
}

}  // namespace

std::string extension_of(const fs::path& path) { return lower(path.extension().string()); }

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail_with_errno(path, "make the folder", error.value());
}

void check_writable_folder(const fs::path& path) {
  std::error_code ignored;
  fs::path existing = fs::absolute(path, ignored);
  while (!fs::exists(existing, ignored) && existing.has_relative_path()) existing = existing.parent_path();
  if (!fs::is_directory(existing, ignored)) fail_with_errno(path, "make the folder", ENOTDIR);
  if (access(existing.c_str(), W_OK | X_OK) != 0) fail_with_errno(path, "write");
}

fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

std::vector<std::string> visible_names(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::string name = entry->path().filename().string();
    if (!name.starts_with('.') && name != "__MACOSX") names.push_back(std::move(name));
  }
  if (error) fail(folder, ": cannot list the folder: ", error.message());
  std::ranges::sort(names, natural_less);
  return names;
}

MappedFile::MappedFile(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) fail_with_errno(path, "read");
  struct stat status{};
  const bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  if (regular && status.st_size > 0) {
    size_ = status.st_size;
    address_ = mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor, 0);
  }
  const int code = errno;
  close(descriptor);
  if (!regular) fail(path, ": expected a file, found ", S_ISDIR(status.st_mode) ? "a folder" : "a pipe or device");
  if (address_ == MAP_FAILED) fail_with_errno(path, "read", code);
  if (bytes().starts_with("version https://git-lfs.")) {
    munmap(address_, size_);
    fail(path, ": it is a Git LFS pointer, and not the file itself; run git lfs pull");
  }
}

MappedFile::~MappedFile() {
  if (address_ != nullptr) munmap(address_, size_);
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  static std::atomic<int> serial;
  std::error_code ignored;
  if (fs::exists(path_, ignored) && !fs::is_regular_file(path_, ignored)) {
    fail(path_, ": cannot write: it exists and is not a regular file");
  }
  make_folder(folder_of(path_));
  do {
    temporary_ = folder_of(path_) / concat(temporary_prefix(path_), getpid(), "-", serial++);
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (descriptor_ < 0 && errno == EEXIST);
  if (descriptor_ < 0) fail_with_errno(path_, "write");
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_with_errno(path_, "write");
    if (written > 0) bytes.remove_prefix(written);
  }
}

void AtomicFile::commit() {
  if (fsync(descriptor_) != 0 || close(std::exchange(descriptor_, -1)) != 0) fail_with_errno(path_, "write");
  if (rename(temporary_.c_str(), path_.c_str()) != 0) fail_with_errno(path_, "write");
  temporary_.clear();
}

void AtomicFile::remove_leftovers(const fs::path& path) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder_of(path), ignored)) {
    if (entry.path().filename().string().starts_with(temporary_prefix(path))) fs::remove(entry.path(), ignored);
  }
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

FileLock::FileLock(const fs::path& path) : descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0 && errno == EISDIR) descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail_with_errno(path, "write");
}

FileLock::~FileLock() { close(descriptor_); }

bool FileLock::try_acquire() const { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

void FileLock::acquire() const {
  while (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) {
  }
}

}  // namespace kinetok
