#include "tasks/lift/predict.h"

#include <set>

#include "files/output_guard.h"
#include "nn/tensors.h"
#include "parsers/npy.h"
#include "tasks/lift/model.h"

namespace kinetok::lift {
namespace {

/// A name from inside a file, made safe as one part of a path.
std::string path_part(std::string name) {
  std::ranges::replace_if(name, [](char c) { return c == '/' || static_cast<unsigned char>(c) < ' '; }, '_');
  return name.empty() || name.front() == '.' ? "_" + name : name;
}

std::vector<fs::path> paths_of(const std::vector<FoundFile>& files) {
  std::vector<fs::path> paths(files.size());
  std::ranges::transform(files, paths.begin(), &FoundFile::path);
  return paths;
}

/// Lifts files of keypoints, one at a time.
class LiftJob {
 public:
  LiftJob(const LiftRequest& request, const std::string& pattern, const fs::path& output, const Logger& logger)
      : request_(request),
        pattern_(pattern),
        output_(output),
        logger_(logger),
        one_output_(names_one_file(output, ".npy")),
        lifter_(open_lifter(request)),
        files_(find_keypoint_files(request.inputs)),
        guard_(request.force, paths_of(files_)) {}

  LiftTotals run() {
    if (one_output_ && files_.size() > 1)
      fail_usage(output_, " is one file, and there are ", files_.size(), " inputs; name a folder");
    for (const FoundFile& file : files_) taken_.insert(fs::weakly_canonical(file.path));
    if (one_output_) guard_.check(output_);
    if (std::error_code ignored; !one_output_ && fs::exists(output_, ignored)) check_outputs();
    for (const FoundFile& file : files_) {
      try {
        in_file(file.path, [&] { lift_file(file); });
      } catch (const OutputError&) {
        throw;
      } catch (const Error& error) {
        if (!request_.skip_bad || files_.size() == 1) throw;
        logger_.warn(concat("skipped ", error.what()));
      }
    }
    if (totals_.sequences > 0) return totals_;
    if (example_.empty()) fail("all ", files_.size(), " files failed");
    fail("--key ", quote(pattern_), " matches no sequence; one is called ", quote(example_));
  }

 private:
  struct Sequence {
    fs::path name;
    const Array<float>* pixels;
    std::optional<scene::ImageSize> size;
  };

  std::vector<Sequence> sequences_of(const FoundFile& file, const KeypointFile& contents) {
    std::string stem = fs::path(file.relative).replace_extension();
    if (stem.ends_with("_2d") && fs::path(stem).filename() != "_2d") stem.resize(stem.size() - 3);
    std::vector<Sequence> sequences;
    for (const Take& take : contents.takes) {
      fs::path name = stem;
      if (!take.name().empty())
        name = (files_.size() == 1 ? "" : name) / path_part(take.subject) / path_part(take.action);
      for (size_t view = 0; view < take.views.size(); ++view) {
        example_ = take.views.size() == 1 ? name.string() : concat(name, "_view", view);
        if (matches_pattern(pattern_, example_)) sequences.push_back({example_, &take.views[view], take.size});
      }
    }
    return sequences;
  }

  /// The names of the outputs come from inside the inputs.
  void check_outputs() {
    for (const FoundFile& file : files_) {
      KeypointFile contents;
      try {
        contents = parse_keypoints(MappedFile(file.path).bytes(), {});
      } catch (const Error&) {
        continue;  // `lift_file` reports it
      }
      for (const Sequence& sequence : sequences_of(file, contents))
        guard_.check(output_ / concat(sequence.name, ".npy"));
    }
  }

  void lift_file(const FoundFile& file) {
    const auto warn = [&](const std::string& text) { logger_.warn(concat(file.path, ": ", text)); };
    const KeypointFile contents = parse_keypoints(MappedFile(file.path).bytes(), {.warn = warn});
    const std::vector<Sequence> sequences = sequences_of(file, contents);
    if (one_output_ && sequences.size() > 1) {
      fail_usage(output_, " is one file, and ", file.path, " holds ", sequences.size(),
                 " sequences; name a folder, or choose one, as with --key ", quote(sequences.front().name.string()));
    }
    const nn::TemporalLifterOptions& shape = lifter_.network->options();
    LiftSettings& settings = lifter_.settings;
    if (settings.foreign && request_.flip) {
      const auto joints = contents.pairs
                              ? joint_pairs_for(*contents.pairs, contents.layout, shape.keypoints, shape.joints)
                              : std::nullopt;
      settings.symmetry = joints ? std::optional(LiftSymmetry{*contents.pairs, *joints}) : std::nullopt;
    }
    for (const Sequence& sequence : sequences) {
      if (!sequence.size && !request_.size && settings.data.size && !std::exchange(size_assumed_, true))
        logger_.info(
            concat("taking the images to be ", settings.data.size->text(), ", as in training; --size changes that"));
      const Array<float> keypoints = screen_keypoints(*sequence.pixels, settings.data.keypoints,
                                                      sequence.size ? sequence.size : settings.data.size);
      if (keypoints.shape()[1] != shape.keypoints)
        fail("the model takes ", shape.keypoints, " keypoints, and a frame has ", keypoints.shape()[1]);
      const fs::path path = one_output_ ? output_ : output_ / concat(sequence.name, ".npy");
      if (!taken_.insert(fs::weakly_canonical(path)).second)
        fail(path, " is an input, or the output of another sequence; choose another name");
      const data::UnchunkedGenerator padded({{nn::view_of(keypoints)}}, lifter_.generator_options());
      guard_.write(path, npy_bytes(nn::to_array(lifter_.lift(padded[0].inputs))));
      totals_ = {totals_.sequences + 1, totals_.frames + keypoints.rows()};
    }
  }

  const LiftRequest& request_;
  const std::string& pattern_;
  const fs::path& output_;
  const Logger& logger_;
  bool one_output_;
  Lifter lifter_;
  std::vector<FoundFile> files_;
  OutputGuard guard_;
  std::set<fs::path> taken_;
  std::string example_;  // the name of some sequence
  bool size_assumed_ = false;
  LiftTotals totals_;
};

}  // namespace

LiftTotals lift_keypoints(const LiftRequest& request, const std::string& pattern, const fs::path& output,
                          const Logger& logger) {
  return LiftJob(request, pattern, output, logger).run();
}

}  // namespace kinetok::lift
