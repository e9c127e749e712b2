#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "graph/model_file.h"
#include "motion/skeleton/synthetic.h"
#include "representation/representation.h"

namespace kinetok::test {

using testing::AllOf;
using testing::HasSubstr;

/// A folder that is removed with the object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path path_;
};

void set_variable(const char* name, const std::string& value);
std::string read_text(const fs::path& path);
/// A file under tests/.
fs::path fixture(const fs::path& name);
/// The folder that KINETOK_DATA names. Tests that need it skip without it.
std::optional<fs::path> real_data();

/// The message of the `Error` that `work` throws; a note that says so if it throws none.
template <class Work>
std::string error_of(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

/// Uniform in [-scale, scale).
Array<float> random_array(Shape shape, uint64_t seed, float scale = 1);
Clip made_clip(Activity activity, uint64_t seed, int64_t frames);
/// The representation that training on `clips` would settle, in centimetres.
Representation fit_skeleton(const std::vector<Clip>& clips);
/// A `temporal_vertex` model with random weights: 16 wide, with 3 levels of 37 codes.
ModelFile random_model(const Representation& representation, uint64_t seed = 1);

struct Outcome {
  int status = -1;  // 128 + the signal, if one ended it
  std::string out;
  std::string err;
};

/// The `kinetok` program, running in a process group of its own. `environment` entries are NAME=VALUE.
class Process {
 public:
  explicit Process(const std::vector<std::string>& arguments, const std::vector<std::string>& environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool running();
  /// Standard error so far.
  std::string log() const { return read_text(streams_ / "err"); }
  Outcome wait();

 private:
  Scratch streams_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

inline Outcome run(const std::vector<std::string>& arguments, const std::vector<std::string>& environment = {}) {
  return Process(arguments, environment).wait();
}

/// Text or a path. On Windows, a path does not convert to `std::string` by itself.
struct Word : std::string {
  using std::string::basic_string;
  Word(std::string text) : std::string(std::move(text)) {}    // NOLINT(google-explicit-constructor)
  Word(const fs::path& path) : std::string(path.string()) {}  // NOLINT(google-explicit-constructor)
};

inline Outcome run(std::initializer_list<Word> arguments) {
  return run(std::vector<std::string>(arguments.begin(), arguments.end()));
}

}  // namespace kinetok::test
