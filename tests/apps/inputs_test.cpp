#include "clips/made_inputs.h"
#include "clips/statistics.h"
#include "codec/open.h"
#include "codec/tokenizer.h"
#include "formats/npy.h"
#include "formats/npz.h"
#include "formats/pth.h"

namespace kinetok::test {
namespace {

Array<float> read_array(const fs::path& path) { return parse_npy(read_text(path)).to_array<float>(); }

class OwnFiles : public testing::Test {
 protected:
  void SetUp() override { use(array_representation({{6}})); }

  void use(const Representation& representation) {
    model_ = random_model(representation);
    model_.tensors["decoder.project_mean_shape.weight"] = Array<float>({16, representation.features->width()});
    model_.tensors["decoder.project_mean_shape.bias"] = Array<float>({16});
    for (int level = 0; level < 3; ++level) {
      const std::string prefix = concat("quantizer.layers.", level, "._codebook.");
      model_.tensors[prefix + "inited"] = {{1}, {1}};
      model_.tensors[prefix + "cluster_size"] = Array<float>({37});
      model_.tensors[prefix + "embed_avg"] = Array<float>({37, 16});
    }
    write_file(at("model.safetensors"), model_file_bytes(model_));
  }

  std::string at(const fs::path& name) const { return folder_ / name; }

  Outcome convert(const char* command, const std::string& from, const std::string& to,
                  std::vector<std::string> more = {}) {
    more.insert(more.begin(), {command, "-m", at("model.safetensors"), at(from), "-o", at(to)});
    return run(more);
  }

  void succeed(const char* command, const std::string& from, const std::string& to,
               std::vector<std::string> more = {}) {
    const Outcome outcome = convert(command, from, to, std::move(more));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  /// The model's weights as someone else's checkpoint.
  void write_foreign(const std::string& prefix) {
    PthContents contents;
    for (const auto& [name, tensor] : model_.tensors) {
      if (!name.starts_with("normalization")) contents.dicts["net"][prefix + name] = tensor;
    }
    write_file(at("run/net_last.pth"), pth_bytes(contents));
    write_file(at("run/args.json"), R"({"nb_joints": 6.0, "output_emb_width": "16", "code_dim": 37, "depth": 3})");
  }

  Scratch folder_;
  ModelFile model_;
};

TEST_F(OwnFiles, AForeignCheckpointGetsStatisticsOnlyWhenAsked) {
  write_foreign("module._orig_mod.");
  write_clip(at("clip.npy"), {random_array({50, 6}, 2)});
  model_.tensors[kScaleTensor] = {{6}, {0.1F, 0.2F, 0.3F, 0.4F, 0.5F, 0.6F}};
  write_file(at("model.safetensors"), model_file_bytes(model_));
  write_file(at("run/Mean.npy"), npy_bytes(model_.tensors[kMeanTensor]));
  write_file(at("run/Std.npy"), npy_bytes(model_.tensors[kScaleTensor]));
  const Codec own = Codec::open(at("model.safetensors"));
  EXPECT_EQ(Codec::open(at("run")).encode(at("clip.npy")),
            own.encode(at("clip.npy"), EncodeOptions{.normalized = true}));
  EXPECT_EQ(Codec::open(at("run"), {.stats = at("run/Std.npy")}).encode(at("clip.npy")), own.encode(at("clip.npy")));
  EXPECT_NE(Codec::open(at("run")).encode(at("clip.npy")), own.encode(at("clip.npy")));
  EXPECT_EQ(open_model_file(at("run")).description["foreign"], true);
}

TEST_F(OwnFiles, LoadingIsStrict) {
  model_.tensors.erase("decoder.project_mean_shape.bias");
  model_.tensors["encoder.enc.2.bias"] = Array<float>({15});
  model_.tensors["extra"] = Array<float>({1});
  write_foreign("");
  EXPECT_THAT(error_of([&] { Codec::open(at("run/net_last.pth")); }),
              AllOf(HasSubstr("'decoder.project_mean_shape.bias' is missing"), HasSubstr("'extra' is unexpected"),
                    HasSubstr("'encoder.enc.2.bias' should have shape [16] and has [15]")));
  fs::remove(at("run/args.json"));
  EXPECT_THAT(error_of([&] { Codec::open(at("run/net_last.pth")); }), HasSubstr("expected args.json beside it"));
}

TEST_F(OwnFiles, AnExportForPyTorchIsTheSameModelAndSparesAnotherOnesFiles) {
  const uint64_t hash = export_model(at("model.safetensors"), at("out/net.pth"));
  EXPECT_EQ(Codec::open(at("out/net.pth")).model().info().hash, hash);
  EXPECT_EQ(parse_json(read_text(at("out/args.json")))["code_dim"], 37);
  EXPECT_TRUE(std::ranges::equal(read_statistics(at("out"), "").mean, model_.tensors[kMeanTensor].values()));
  EXPECT_EQ(export_model(at("model.safetensors"), at("out/net.pth")), hash);
  use(array_representation({{7}}));
  EXPECT_THAT(error_of([&] { export_model(at("model.safetensors"), at("out/net.pth")); }),
              HasSubstr("belongs to another model"));
}

TEST_F(OwnFiles, AnArchiveNeedsAKeyOnlyIfAmbiguousAndComesBackUnderIt) {
  const std::string points = npy_bytes(random_array({9, 2, 3}, 1));
  write_file(at("in/one.npz"), npz_bytes({{"verts", points}, {"times", npy_bytes(Array<float>({9}))}}));
  write_file(at("two.npz"), npz_bytes({{"a", points}, {"b", points}}));
  EXPECT_THAT(convert("encode", "two.npz", "two.ktk").err, AllOf(HasSubstr("'a' [9, 2, 3], 'b'"), HasSubstr("--key")));
  EXPECT_THAT(convert("encode", "two.npz", "two.ktk", {"--key", "c"}).err, HasSubstr("no array 'c'"));
  succeed("encode", "two.npz", "two.ktk", {"--key", "b"});
  succeed("encode", "in", "tokens");
  succeed("decode", "tokens", "out");
  EXPECT_EQ(read_clip(at("out/one.npz"), {"verts"}).values.shape(), (Shape{9, 2, 3}));
}

TEST_F(OwnFiles, ItemsOfABatchAreEncodedAlone) {
  const Array<float> batch = random_array({3, 20, 6}, 1);
  write_clip(at("batch.npy"), {batch});
  write_clip(at("last.npy"), {{{20, 6}, {batch.row(2).begin(), batch.row(2).end()}}});
  const Codec codec = Codec::open(at("model.safetensors"));
  const Tokens tokens = codec.encode(at("batch.npy"));
  ASSERT_EQ(tokens.shape(), (Shape{3, 20, 3}));
  EXPECT_TRUE(std::ranges::equal(tokens.row(2), codec.encode(at("last.npy")).values()));
  succeed("encode", "batch.npy", "batch.ktk");
  succeed("decode", "batch.ktk", "back.npy", {"--frames", "15"});
  EXPECT_EQ(read_array(at("back.npy")).shape(), (Shape{3, 15, 6}));
}

TEST_F(OwnFiles, ALongArrayIsStreamedToTheSameFile) {
  use(array_representation({{600}, 30, 7}));
  Array<float> frames = random_array({500, 600}, 1);
  write_clip(at("long.npy"), {frames});
  succeed("encode", "long.npy", "tokens.npy");
  EXPECT_EQ(read_text(at("tokens.npy")), npy_bytes(Codec::open(at("model.safetensors")).encode(at("long.npy"))));
  succeed("encode", "long.npy", "long.ktk");
  succeed("decode", "long.ktk", "back.npy");
  EXPECT_EQ(read_array(at("back.npy")).shape(), frames.shape());
  frames.row(444)[5] = INFINITY;
  write_clip(at("long.npy"), {frames});
  EXPECT_THAT(convert("encode", "long.npy", "bad.ktk").err, HasSubstr("frame 444, channel 5"));
  EXPECT_FALSE(fs::exists(at("bad.ktk")));
}

TEST_F(OwnFiles, ABatchOfFilesSparesTheGoodOnesAndTheInputs) {
  write_clip(at("in/a.npy"), {random_array({9, 6}, 1)});
  write_file(at("in/b.npy"), "");
  EXPECT_EQ(convert("encode", "in", "out").status, 1);
  EXPECT_TRUE(fs::exists(at("out/a.ktk")));
  succeed("encode", "in", "out", {"--skip_bad"});
  EXPECT_THAT(convert("encode", "in", "in", {"--format", "npy"}).err, HasSubstr("overwrite an input"));
  write_clip(at("in/a.npz"), {random_array({9, 6}, 1)});
  EXPECT_THAT(convert("encode", "in", "out").err, HasSubstr("would be written there"));

  const Outcome inspected = run({"inspect", at("in"), "--json"});
  EXPECT_EQ(inspected.status, 1);
  const Json report = parse_json(inspected.out);
  EXPECT_EQ(report["frames"], 18);
  EXPECT_EQ(report["problems"], Json::array({at("in/b.npy") + ": the file is empty"}));
}

TEST_F(OwnFiles, MeshFramesComeBackWithTheirFaces) {
  const Clip strip = write_strip(at("strip"), 12);
  use(surveyed({at("strip")}).representation);
  succeed("encode", "strip", "strip.ktk");
  succeed("decode", "strip.ktk", "objs");
  succeed("decode", "strip.ktk", "plys", {"--format", "ply"});
  EXPECT_TRUE(fs::exists(at("plys/frame_0012.ply")));
  EXPECT_EQ(read_clip(at("objs")).topology(), strip.topology());
  EXPECT_EQ(read_clip(at("objs")).values.shape(), strip.values.shape());
  EXPECT_EQ(read_clip(at("plys")).values, read_clip(at("objs")).values);
  const Json report = parse_json(run({"eval", "-m", at("model.safetensors"), at("strip"), "--json"}).out);
  EXPECT_EQ(report["with_model"]["bytes"], fs::file_size(at("model.safetensors")) + fs::file_size(at("strip.ktk")));
}

TEST_F(OwnFiles, AmassPosesComeBackAtTheirOwnRate) {
  fs::copy_file(fixture("formats/fixtures/smplx.npz"), at("poses.npz"));
  use(surveyed({at("poses.npz")}).representation);
  succeed("encode", "poses.npz", "poses.ktk");
  succeed("decode", "poses.ktk", "back.npz");
  const Clip back = read_clip(at("back.npz"));
  EXPECT_EQ(back.values.shape(), (Shape{8, 168}));
  EXPECT_EQ(back.container, read_clip(at("poses.npz")).container);
  EXPECT_THAT(run({"eval", "-m", at("model.safetensors"), at("poses.npz")}).out, HasSubstr("rotation_mean (degrees)"));
}

TEST_F(OwnFiles, Audio2PhotorealsCheckpointGivesItsOwnResults) {
  if (!real_data()) GTEST_SKIP() << "KINETOK_DATA is not set";
  const fs::path run_folder = *real_data() / "checkpoints/audio2photoreal_layout";
  const Codec codec = Codec::open(run_folder / "net_last.pth");
  const Tokens tokens = codec.encode(run_folder / "input.npy");
  const Array<float> expected_tokens = read_array(run_folder / "tokens.npy");
  EXPECT_TRUE(std::ranges::equal(tokens.values(), expected_tokens.values()));
  codec.decode(tokens, at("decoded.npy"));
  const Errors errors = point_errors(read_array(run_folder / "decoded.npy").values(),
                                     read_array(at("decoded.npy")).values(), 1, 1, "value");
  EXPECT_LT(errors.maxima.at("value_max"), 1e-5);
}

}  // namespace
}  // namespace kinetok::test
