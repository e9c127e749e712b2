#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/logger.h"
#include "files/file.h"
#include "parsers/coco.h"
#include "tasks/mask/instance_map.h"

namespace kinetok::masks {

/// One object, ready for the network.
struct Sample {
  std::string place;  // for messages: the file, and where in it
  std::string image;  // COCO's `file_name`, or a PNG's path under the folder that was named
  std::string split;
  std::string category;
  std::vector<std::string> sentences;
  std::optional<int64_t> value;  // of its pixels in a PNG
  Box box{};
  Array<float> grid;
  double share_outside = 0;  // of its pixels, that its box leaves out
};

struct ReadOptions {
  PixelOptions pixels;
  std::optional<Box> box;           // for a PNG; by default the object's bounds
  std::optional<int64_t> instance;  // only the object of a PNG that has this value
  bool hold_out = true;             // every tenth image is in the split "val", unless a folder's name says which are
  bool skip_crowd = false;
  bool skip_bad = false;
  int threads = 0;
};

bool holds_pngs(const fs::path& folder);

/// Called with the entries done and all entries; first with none done.
using Progress = std::function<void(int64_t, int64_t)>;

/// The masks in COCO files, PNG files and folders of PNG files.
class MaskFiles {
 public:
  /// Runs on any thread. What it returns runs on the caller's, in the order of the masks.
  using Work = std::function<std::function<void()>(std::vector<Sample>)>;

  /// An image's split is what its folder's name says, and otherwise "train".
  MaskFiles(const std::vector<fs::path>& inputs, ReadOptions options);

  void keep_split(const std::string& split);
  /// Drops the files that `other` reads too, unless that is all of them.
  void leave_out(const MaskFiles& other);
  /// Whether `path` is one of the files that are read.
  bool reads(const fs::path& path) const;

  /// Reads and crops the masks, and gives them to `work` in batches that do not depend on the number of threads.
  /// Throws at the first bad one unless `skip_bad` is set, and if none is left.
  void scan(const Work& work, const Logger& logger, const Progress& progress = {}) const;

 private:
  struct Source {
    fs::path path;
    std::unique_ptr<Coco> coco;  // absent for a PNG
  };
  /// A PNG file, or one annotation.
  struct Entry {
    size_t source = 0;
    int64_t annotation = 0;
    std::string image;
    std::string split;
  };
  struct Batch;

  void hold_out_images();
  void read(const Entry& entry, Batch& batch) const;

  ReadOptions options_;
  std::vector<Source> sources_;
  std::vector<Entry> entries_;
};

}  // namespace kinetok::masks
