#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "files/system.h"

namespace kinetok {

namespace fs = std::filesystem;

/// The extension of `path` in lower case, with the dot.
std::string extension_of(const fs::path& path);

/// The folder that holds `path`: "." if the path is a bare name.
fs::path folder_of(const fs::path& path);

/// Makes the folder `path` and its parents, if they are missing.
void make_folder(const fs::path& path);

/// Throws unless the folder `path` could be made and written to. Changes nothing on disk.
void check_writable_folder(const fs::path& path);

/// `path` made absolute, with symbolic links resolved in the part that exists.
fs::path resolved(const fs::path& path);

/// The names in `folder`, in `natural_less` order, without hidden files.
std::vector<std::string> visible_names(const fs::path& folder);

/// A file's bytes, mapped read-only.
class MappedFile {
 public:
  explicit MappedFile(const fs::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

/// Writes to a temporary file, which `commit` flushes to disk and renames to `path`. Without `commit`, `path` is left
/// as it was. A process's first `AtomicFile` in a folder removes the temporary files that killed processes left there.
class AtomicFile {
 public:
  explicit AtomicFile(fs::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  void commit();
  const fs::path& path() const { return path_; }
  const fs::path& temporary() const { return temporary_; }

 private:
  fs::path path_;
  fs::path temporary_;
  system::Handle file_ = system::kNoHandle;
};

/// Writes `bytes` atomically, replacing any file at `path`. Commands write their outputs through an `OutputGuard`.
void write_file(const fs::path& path, std::string_view bytes);
using FileWriter = std::function<void(const fs::path& path, std::string_view bytes)>;

/// Appends `bytes` to the file `path`, which is made if it is missing.
void append_to_file(const fs::path& path, std::string_view bytes);

/// An exclusive advisory lock on a folder or a file (made if missing), held until the object or the process ends.
class FileLock {
 public:
  explicit FileLock(fs::path path) : path_(std::move(path)) {}
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  /// False if another process holds the lock. Always true on a file system that has no locks.
  bool try_acquire() { return take(/*wait=*/false); }
  void acquire() { take(/*wait=*/true); }

 private:
  bool take(bool wait);

  fs::path path_;
  system::Handle handle_ = system::kNoHandle;
};

}  // namespace kinetok
