#include "files/model_paths.h"
#include "support/config_support.h"
#include "support/torch_support.h"
#include "train/task.h"

namespace kinetok::test {
namespace {

struct GuessOptions {
  static constexpr const char* kTopic = "Guessing";

  double target = 0;

  void declare(KeyList& list) { list.add("guess_target", target, "the number to learn"); }
};

/// Learns one number.
class GuessTask : public train::Task {
 public:
  explicit GuessTask(const Config& config)
      : target_(config.read<GuessOptions>().target), samples_(config.read<train::LoopOptions>().samples()) {}

  std::shared_ptr<torch::nn::Module> model() const override { return model_; }
  train::StepBatch batch(const data::Position& position) override {
    return {{torch::full({samples_}, target_)}, position};
  }
  std::vector<std::string> metric_names() const override { return {"guess"}; }
  train::Loss loss(const std::vector<torch::Tensor>& tensors) override {
    return {(tensors[0] - guess_).square().mean(), torch::ones({}), guess_.detach()};
  }
  std::map<std::string, double> validate(dist::Group& /*group*/) override {
    return {{"miss", std::abs(guess_.item<double>() - target_)}};
  }
  std::string score_name() const override { return "miss"; }
  ModelFile describe() const override { return {{{"task", "guess"}, {"arch", "guess"}}}; }
  std::map<std::string, std::string> fingerprints() const override { return {}; }
  Json report_page(const fs::path& /*folder*/) const override { return Json::object(); }

 private:
  double target_;
  int64_t samples_;
  std::shared_ptr<torch::nn::Module> model_ = std::make_shared<torch::nn::Module>();
  torch::Tensor guess_ = model_->register_parameter("guess", torch::zeros({1}));
};

std::unique_ptr<train::Task> make_guess(const train::TaskInputs& inputs) {
  return std::make_unique<GuessTask>(inputs.config);
}

TEST(ToyTask, TrainsAndResumesWithItsOwnKey) {
  train::TaskTypes types = task_types();
  types.insert(types.begin(), {"guess", {"guess"}, {key_owner<GuessOptions>()}, nullptr, make_guess});
  const Scratch folder;
  Config config = train::default_config(types);
  config.set({{"arch", "guess"},
              {"guess_target", 3},
              {"out_dir", (folder / "run").string()},
              {"lr", 0.1},
              {"warm_up_iter", 0},
              {"total_iter", 5},
              {"threads", 1}});
  train::run_training(types, config, /*resume=*/false);
  const Json longer{{"out_dir", (folder / "run").string()}, {"total_iter", 200}};
  train::run_training(types, train::resolve_config(types, "", longer, /*resume=*/true), /*resume=*/true);
  EXPECT_NEAR(parse_model_file(read_text(folder / "run" / kLastCheckpoint)).tensor("guess", {1}).data()[0], 3, 0.01);
}

}  // namespace
}  // namespace kinetok::test
