#pragma once

#include "files/file.h"

/// The cache has a folder for each data set and way of taking its features. These files decide where it lies, and when
/// a folder goes.
namespace kinetok {

/// `features` in $KINETOK_CACHE, $XDG_CACHE_HOME/kinetok or ~/.cache/kinetok. Where that cannot be written, as in some
/// containers, a folder of the user's in $TMPDIR or /var/tmp.
fs::path default_cache();

/// One folder of the cache, which no other process removes while this object lives.
class CacheFolder {
 public:
  /// Opens or makes the folder for the data at `data_root` and the hash `key`, readable by its owner alone.
  CacheFolder(const fs::path& cache, const fs::path& data_root, uint64_t key);
  CacheFolder(const CacheFolder&) = delete;
  CacheFolder& operator=(const CacheFolder&) = delete;
  ~CacheFolder();

  const fs::path& path() const { return path_; }
  /// Calls `work` if no other process uses the folder. Those that come meanwhile wait.
  void if_alone(const std::function<void()>& work) const;

 private:
  fs::path path_;
  int lock_ = -1;
};

/// Removes the folders that no process uses, and whose data is gone, or that have lain idle for 30 days, or that are
/// not among the 3 that their data was last used with.
void remove_stale_folders(const fs::path& cache);

/// Removes the folder at `path`, unless a process uses it.
void remove_cache_folder(const fs::path& path);

}  // namespace kinetok
