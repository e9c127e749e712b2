#include "support/support.h"

#include <fstream>
#include <random>

#include "base/hash.h"
#include "base/random.h"
#include "graph/temporal_vertex.h"
#include "motion/features/rig_survey.h"

namespace kinetok::test {
namespace {

/// Keeps the runs that tests start out of the user's feature cache.
class OwnCache : public testing::Environment {
 public:
  void SetUp() override { set_variable("KINETOK_CACHE", folder_.emplace().path().string()); }
  void TearDown() override { folder_.reset(); }

 private:
  std::optional<Scratch> folder_;
};

[[maybe_unused]] const testing::Environment* const kOwnCache = testing::AddGlobalTestEnvironment(new OwnCache);

}  // namespace

Scratch::Scratch() {
  std::random_device random;
  while (path_.empty() || !fs::create_directory(path_))
    path_ = fs::temp_directory_path() / concat("kinetok-test-", random());
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string read_text(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

fs::path fixture(const fs::path& name) { return KINETOK_TESTS_DIR / name; }

std::optional<fs::path> real_data() {
  const char* folder = std::getenv("KINETOK_DATA");
  return folder != nullptr && *folder != '\0' ? std::optional<fs::path>(folder) : std::nullopt;
}

Array<float> random_array(Shape shape, uint64_t seed, float scale) {
  Array<float> array(std::move(shape));
  uint64_t index = 0;
  for (float& value : array.values()) value = scale * (2 * random_unit({seed, index++}) - 1);
  return array;
}

Clip made_clip(Activity activity, uint64_t seed, int64_t frames) {
  return Clip::of(synthetic_clip(activity, seed, frames));
}

Representation fit_skeleton(const std::vector<Clip>& clips) {
  RigSurvey survey({.unit_mm = 10});
  for (const Clip& clip : clips) survey.add(clip.skeleton(), clip.frame_time, clip.values);
  return skeleton_representation(survey.fit({}));
}

ModelFile random_model(const Representation& representation, uint64_t seed) {
  constexpr int64_t kWidth = 16;
  const int64_t features = representation.features->width();
  ModelFile file{describe_graph(temporal_vertex_graph(3)).description};
  file.description.update({{"task", "codec"},
                           {"arch", "temporal_vertex"},
                           {"features", features},
                           {"representation", representation.features->to_json()}});
  const auto add = [&](const std::string& name, const Shape& shape, float scale) {
    file.tensors[name] = random_array(shape, hash_bytes(name, seed), scale);
  };
  const auto add_conv = [&](const std::string& name, int64_t outputs, int64_t inputs, int64_t taps) {
    add(name + ".weight", {outputs, inputs, taps}, 2.5F / std::sqrt(static_cast<float>(inputs * taps)));
    add(name + ".bias", {outputs}, 0.1F);
  };
  add_conv("encoder.enc.0", kWidth, features, 1);
  add_conv("decoder.dec.8", features, kWidth, 1);
  for (int i = 0; i < 8; i += 2) {
    add_conv(concat("encoder.enc.", i + 2), kWidth, kWidth, 2);
    add_conv(concat("decoder.dec.", i), kWidth, kWidth, 2);
  }
  for (int level = 0; level < 3; ++level)
    add(concat("quantizer.layers.", level, "._codebook.embed"), {37, kWidth}, 0.5F);
  add(kMeanTensor, {features}, 0.1F);
  file.tensors[kScaleTensor] = {{features}, representation.training->scales(std::vector<double>(features, 1))};
  return file;
}

}  // namespace kinetok::test
