#include "files/model_paths.h"
#include "parsers/npy.h"
#include "parsers/npz.h"
#include "support/config_support.h"
#include "support/report_support.h"
#include "support/torch_support.h"
#include "tasks/lift/corpus.h"
#include "tasks/lift/errors.h"
#include "tasks/lift/film_clips.h"
#include "tasks/lift/filming.h"
#include "train/stepper.h"

namespace kinetok::test {
namespace {

/// Five made-up clips, filmed from three sides, and a config for a tiny lifter.
class FilmedClips {
 protected:
  FilmedClips() {
    for (int i = 0; i < 5; ++i)
      write_clip(folder / concat("clips/clip", i, ".bvh"), made_clip(static_cast<Activity>(i % 4), i, 30 + 5 * i));
    const scene::CameraFile ring = lift::camera_ring({{0, 120, 240}});
    lift::film_clips(ring.cameras, {1000, 1000}, {.clips = {folder / "clips"}, .output = filmed, .aim = true}, {});
    config.set(config.preset_or_file("lift"));
    config.set({{"data_root", filmed.string()},
                {"val_subjects", "clip0"},
                {"output_emb_width", 32},
                {"filter_widths", {3, 3}},
                {"batch_size", 32},
                {"lr", 0.01},
                {"warm_up_iter", 0},
                {"total_iter", 150},
                {"eval_iter", 150},
                {"threads", 1}});
  }

  Scratch folder;
  fs::path filmed = folder / "filmed";
  Config config = configured();
};

class LiftSteps : public OnDevice, protected FilmedClips {
 protected:
  std::unique_ptr<train::Task> make_task(dist::Group& group) {
    return lift_task_type().make({Config(config), std::nullopt, group, device});
  }
};

TEST_P(LiftSteps, RanksShareBatchNormStatisticsAndValidateAsOneDoes) {
  std::array<nn::State, 2> states;
  std::array<std::map<std::string, double>, 2> figures;
  on_ranks(2, [&](dist::Group& group) {
    const std::unique_ptr<train::Task> task = make_task(group);
    train::Stepper stepper(Config(config).read<train::LoopOptions>(), *task, group, device);
    stepper.start();
    for (int i = 0; i < 5; ++i) stepper.advance();
    task->model()->eval();
    states[group.rank()] = snapshot(*task->model());
    figures[group.rank()] = task->validate(group);
  });
  expect_close(states[1], states[0], 0);
  EXPECT_GT(states[0].at("layers_bn.1.running_mean").abs().max().item<double>(), 0);
  EXPECT_EQ(figures[0], figures[1]);

  const std::unique_ptr<train::Task> alone = make_task(dist::single_process());
  nn::load_state(*alone->model(), states[0]);
  alone->model()->eval();
  for (const auto& [name, value] : alone->validate(dist::single_process()))
    EXPECT_NEAR(figures[0].at(name), value, 1e-6);
}

TEST_P(LiftSteps, ASkippedStepLeavesBatchNormStatisticsAlone) {
  config.set({{"precision", "bf16"}});
  const std::unique_ptr<train::Task> task = make_task(dist::single_process());
  train::Stepper stepper(Config(config).read<train::LoopOptions>(), *task, dist::single_process(), device);
  stepper.start();
  stepper.advance();
  EXPECT_EQ(stepper.health().skipped, 0);
  const nn::State before = snapshot(*task->model());
  nn::state_of(*task->model()).at("expand_conv.weight").detach().fill_(NAN);
  stepper.advance();
  EXPECT_EQ(stepper.health().skipped, 1);
  for (const auto& item : task->model()->named_buffers())
    EXPECT_TRUE(!item.value().is_floating_point() || item.value().equal(before.at(item.key()))) << item.key();
}

KINETOK_ON_EVERY_DEVICE(LiftSteps);

class Lifting : public testing::Test, protected FilmedClips {
 protected:
  std::string succeed(const std::vector<std::string>& words) const {
    const Outcome outcome = run(words);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }
  void train(const std::string& name, std::vector<std::string> more = {}) const {
    write_file(folder / "config.json", json_text(config.values()));
    more.insert(more.begin(), {"train", "--config", folder / "config.json", "--out_dir", folder / name});
    succeed(more);
  }
  double error_of_model(const fs::path& model) const {
    return parse_json(succeed({"eval", "-m", model, filmed / "clip0.npz", "--json", "--threads", "1"}))["mpjpe_mm"];
  }
  ModelFile last(const std::string& name) const { return parse_model_file(read_text(folder / name / kLastCheckpoint)); }
  static torch::Tensor tensor_in(std::string_view npy) { return nn::view_of(parse_npy(npy).to_array<float>()).clone(); }
  torch::Tensor lifted(const fs::path& model, const torch::Tensor& pixels, std::vector<std::string> more = {}) const {
    write_file(folder / "pixels.npy", npy_bytes(nn::to_array(pixels)));
    more.insert(more.begin(),
                {"lift", "-m", model, folder / "pixels.npy", "-o", folder / "poses.npy", "--threads", "1"});
    succeed(more);
    return tensor_in(read_text(folder / "poses.npy"));
  }
  torch::Tensor filmed_array(const char* key) const {
    return tensor_in(Npz(read_text(filmed / "clip0.npz")).read(key))[1];
  }
};

TEST_F(Lifting, TwoRanksLearnAndEveryFormOfTheModelAgrees) {
  train("run", {"--nproc", "2"});
  const Json description = last("run").description;
  const double validated = description["validation"][description["weights"].get<std::string>()]["mpjpe_mm"];
  const torch::Tensor poses = filmed_array("positions_3d");
  const torch::Tensor truth = poses - poses.narrow(1, 0, 1);
  EXPECT_LT(validated, 1000 * truth.norm(2, 2).mean().item<double>() / 4);
  EXPECT_NEAR(error_of_model(folder / "run"), validated, 0.01);
  succeed({"eval", "-m", folder / "run", filmed / "clip0.npz", "--report", folder / "eval.html"});
  for (const char* name : {"run/report.html", "eval.html"})
    EXPECT_NEAR(report_contents(folder / name)["gallery"]["clips"][0]["error"].get<double>(), validated, 0.01);
  for (const char* name : {"model.safetensors", "model.bin"}) {
    succeed({"export", folder / "run", "-o", folder / name});
    EXPECT_NEAR(error_of_model(folder / name), validated, 0.01);
  }

  const torch::Tensor result = lifted(folder / "model.bin", filmed_array("positions_2d"));
  ASSERT_EQ(result.sizes(), truth.sizes());
  EXPECT_LT(1000 * (result - truth).norm(2, 2).mean().item<double>(), 1.5 * validated);
  EXPECT_EQ(result.select(1, 0).count_nonzero().item<int64_t>(), 0);
  EXPECT_THAT(succeed({"lift", "-m", folder / "run", filmed, "-o", folder / "all"}),
              HasSubstr("15 sequences, 600 frames"));
  EXPECT_TRUE(close(tensor_in(read_text(folder / "all/clip0_view1.npy")), result));
  EXPECT_EQ(run({"lift", "-m", folder / "run", filmed / "clip0.npz", "-o", folder / "one.npy"}).status, 2);
  EXPECT_THAT(run({"lift", "-m", folder / "run", folder / "pixels.npy", "-o", folder / "pixels.npy"}).err,
              HasSubstr("would overwrite an input"));

  // One step at a rate of 0 moves only the batch norms' statistics, by a tenth of the way.
  train("again", {"--resume_pth", folder / "model.bin", "--lr", "0", "--total_iter", "1"});
  EXPECT_NEAR(error_of_model(folder / "again"), validated, 0.1 * validated);
}

TEST_F(Lifting, AResumedCausalRunIsTheSameAndNeverLooksAhead) {
  config.set({{"causal", true},
              {"dropout", 0.1},
              {"keypoint_noise", 0.001},
              {"max_seq_length", 4},
              {"lr_schedule", "steps"},
              {"total_iter", 40}});
  train("whole");
  train("parts", {"--total_iter", "25"});
  train("parts", {"--resume"});
  EXPECT_TRUE(last("parts").tensors == last("whole").tensors);

  const torch::Tensor pixels = filmed_array("positions_2d");
  const torch::Tensor before = lifted(folder / "whole", pixels);
  pixels[10].add_(50);
  const torch::Tensor after = lifted(folder / "whole", pixels);
  EXPECT_TRUE(after.slice(0, 0, 10).equal(before.slice(0, 0, 10)));
  EXPECT_FALSE(after[10].equal(before[10]));
}

TEST_F(Lifting, AVideoPose3dCheckpointGivesItsOwnPoses) {
  const fs::path checkpoint = fixture("tasks/lift/fixtures/epoch_80.bin");
  const nn::State known = golden("lifter");
  const torch::Tensor pixels = (known.at("keypoints")[0] + torch::tensor({1.0, 0.5})) * 100;
  EXPECT_TRUE(close(lifted(checkpoint, pixels, {"--size", "200x100"}).slice(0, 22, 28), known.at("centred")[0]));
  EXPECT_TRUE(close(lifted(checkpoint, pixels, {"--size", "200x100", "--causal"}).slice(0, 44), known.at("causal")[0]));
  EXPECT_THAT(run({"lift", "-m", checkpoint, filmed, "-o", folder / "out"}).err,
              HasSubstr("takes 4 keypoints, and a frame has 19"));
}

TEST_F(Lifting, MirroredKeypointsGiveMirroredPosesHoweverLongTheClip) {
  lift::Lifter lifter =
      lift::Lifter::from(lift::read_lifter_file(fixture("tasks/lift/fixtures/epoch_80.bin"), Weights::kBest));
  lifter.settings.symmetry = {{{0}, {3}}, {{1}, {2}}};
  const data::Batch both = data::UnchunkedGenerator({{torch::randn({2100, 4, 2})}}, lifter.generator_options())[0];
  const torch::Tensor mirrored = lifter.lift(both.inputs).index_select(1, torch::tensor({0, 2, 1, 3, 4}));
  EXPECT_TRUE(close(lifter.lift(both.inputs.flip(0)), mirrored * torch::tensor({-1, 1, 1})));
  EXPECT_TRUE(close(lifter.lift(both.inputs.narrow(0, 0, 1)), lifter.network(both.inputs)[0]));
}

TEST_F(Lifting, ErrorsMatchVideoPose3ds) {
  const nn::State known = golden("lifter");
  lift::LiftErrors errors;
  errors.add(known.at("lifted"), known.at("truth"));
  const auto means = errors.means();
  EXPECT_TRUE(close(torch::tensor({means.at("mpjpe_mm"), means.at("p_mpjpe_mm"), means.at("velocity_mm")}),
                    1000 * known.at("errors")));
}

TEST_F(Lifting, AllViewsOfAClipAreOnOneSideOfTheSplit) {
  config.set({{"val_subjects", nullptr}});
  lift::LiftCorpus corpus = lift::read_lift_corpus(config, {});
  ASSERT_EQ(corpus.val.size(), 1);
  EXPECT_EQ(corpus.val[0].views.size(), 3);
  EXPECT_EQ(std::ranges::count(corpus.train, corpus.val[0].name, &lift::LiftClip::name), 0);
  config.set({{"val_root", (filmed / "clip3.npz").string()}});
  corpus = lift::read_lift_corpus(config, {});
  EXPECT_EQ(corpus.train.size(), 4);
  EXPECT_EQ(corpus.val[0].name, "clip3.npz");
  config.set({{"data_root", (filmed / "clip3.npz").string()}, {"val_root", nullptr}});
  corpus = lift::read_lift_corpus(config, {});
  EXPECT_EQ(corpus.train[0].views[0].poses.rows(), 41);
  EXPECT_EQ(corpus.val[0].views[0].poses.rows(), 4);
  config.set({{"val_subjects", "S9"}});
  EXPECT_THAT(error_of([&] { lift::read_lift_corpus(config, {}); }), HasSubstr("no subject matches 'S9'"));
}

TEST_F(Lifting, EvalKnowsTheSplitsOfItsRunAndInspectKnowsItsFiles) {
  train("a", {"--total_iter", "2"});
  const auto clips_in = [&](const char* split) {
    return parse_json(succeed({"eval", "-m", folder / "a", filmed, "--json", "--split", split}))["clips"];
  };
  EXPECT_EQ(clips_in("val"), 1);
  EXPECT_EQ(clips_in("train"), 4);
  const Json described = parse_json(succeed({"inspect", fixture("tasks/lift/fixtures/data_2d_made_gt.npz"), "--json"}));
  EXPECT_EQ(described["type"], "2D keypoints");
  EXPECT_GT(described["frames"], 0);
}

}  // namespace
}  // namespace kinetok::test
