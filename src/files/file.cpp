#include "files/file.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <fstream>
#include <mutex>
#include <random>
#include <set>
#include <system_error>

#include "base/fail.h"

namespace kinetok {
namespace {

[[noreturn]] void fail_to_write(const fs::path& path, const std::error_code& error, std::string_view action = "write") {
  throw OutputError(concat(path, ": cannot ", action, ": ", error.message()));
}

/// Runs `work`, and reports a failure of the system as one to write `path`.
template <class Work>
auto writing(const fs::path& path, const Work& work) {
  try {
    return work();
  } catch (const std::system_error& error) {
    fail_to_write(path, error.code());
  }
}

/// A temporary file is called .NAME.partial-NUMBER-SERIAL, where each process draws its own number.
constexpr std::string_view kTemporaryMark = ".partial-";

bool is_temporary_name(std::string_view name) {
  const size_t mark = name.rfind(kTemporaryMark);
  if (!name.starts_with('.') || mark == std::string_view::npos) return false;
  const std::string_view numbers = name.substr(mark + kTemporaryMark.size());
  return std::ranges::count(numbers, '-') == 1 && numbers.find_first_not_of("-0123456789") == std::string_view::npos;
}

void remove_abandoned_files(const fs::path& folder) {
  static std::mutex mutex;
  static std::set<fs::path> swept;
  const std::scoped_lock lock(mutex);
  std::error_code error;
  if (!swept.insert(fs::absolute(folder, error)).second) return;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (is_temporary_name(entry->path().filename().string())) system::remove_if_abandoned(entry->path());
  }
}

/// At most 200 bytes of `name`, without a part of a UTF-8 letter.
std::string shortened(std::string name) {
  size_t length = 200;
  while (length < name.size() && length > 196 && (name[length] & 0xC0) == 0x80) --length;
  name.resize(std::min(length, name.size()));
  return name;
}

}  // namespace

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

std::string extension_of(const fs::path& path) { return lower(path.extension().string()); }

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail_to_write(path, error, "make the folder");
}

void check_writable_folder(const fs::path& path) {
  std::error_code ignored;
  fs::path existing = fs::absolute(path, ignored);
  while (!fs::exists(existing, ignored) && existing.has_relative_path()) existing = existing.parent_path();
  if (!fs::is_directory(existing, ignored))
    fail_to_write(path, std::make_error_code(std::errc::not_a_directory), "make the folder");
  writing(path, [&] { system::check_writable(existing); });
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
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) fail(path, ": cannot read: ", error.message());
  if (!fs::is_regular_file(status))
    fail(path, ": expected a file, found ", fs::is_directory(status) ? "a folder" : "a pipe or device");
  try {
    if (fs::file_size(path) > 0) bytes_ = system::map(path);
  } catch (const std::system_error& failure) {
    fail(path, ": cannot read: ", failure.code().message());
  }
  if (bytes_.starts_with("version https://git-lfs.")) {
    system::unmap(bytes_);
    fail(path, ": it is a Git LFS pointer, and not the file itself; run git lfs pull");
  }
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) system::unmap(bytes_);
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  static const unsigned process_number = std::random_device()();
  static std::atomic<int> serial;
  std::error_code ignored;
  if (fs::exists(path_, ignored) && !fs::is_regular_file(path_, ignored)) {
    throw OutputError(concat(path_, ": cannot write: it exists and is not a regular file"));
  }
  make_folder(folder_of(path_));
  remove_abandoned_files(folder_of(path_));
  while (file_ == system::kNoHandle) {
    temporary_ = folder_of(path_) /
                 concat(".", shortened(path_.filename().string()), kTemporaryMark, process_number, "-", serial++);
    file_ = writing(path_, [&] { return system::create_new(temporary_); });
  }
}

AtomicFile::~AtomicFile() {
  if (std::error_code ignored; !temporary_.empty()) fs::remove(temporary_, ignored);
  system::close(file_);
}

void AtomicFile::write(std::string_view bytes) {
  writing(path_, [&] { system::write(file_, bytes); });
}

void AtomicFile::commit() {
  writing(path_, [&] {
    system::sync(file_);
    fs::rename(temporary_, path_);
  });
  temporary_.clear();
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

void append_to_file(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::app | std::ios::binary);
  if (!(file << bytes << std::flush)) fail_to_write(path, {errno, std::generic_category()});
}

FileLock::~FileLock() {
  if (handle_ != system::kNoHandle) system::close(handle_);
}

bool FileLock::take(bool wait) {
  if (handle_ == system::kNoHandle) handle_ = writing(path_, [&] { return system::lock(path_, wait); });
  return handle_ != system::kNoHandle;
}

}  // namespace kinetok
