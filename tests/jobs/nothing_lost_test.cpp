#include "formats/npy.h"
#include "jobs/manifest.h"
#include "support/strided_model.h"

namespace kinetok::test {
namespace {

class Outputs : public testing::Test {
 protected:
  Outputs() {
    for (const char* name : {"a.bvh", "b.bvh"}) write_clip(clips / name, clip);
    write_file(model, model_file_bytes(strided_model(fit_skeleton({clip}))));
  }

  Outcome with_model(const std::string& verb, std::vector<std::string> words) const {
    words.insert(words.begin(), {verb, "-m", model});
    return run(words);
  }
  void expect_refused(const std::string& verb, std::vector<std::string> words, const fs::path& kept,
                      const std::string& cause) const {
    const std::string before = read_text(kept);
    const Outcome outcome = with_model(verb, words);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(cause), HasSubstr("--force")));
    EXPECT_EQ(read_text(kept), before);
    words.emplace_back("--force");
    EXPECT_EQ(with_model(verb, words).status, 0);
    EXPECT_NE(read_text(kept), before);
  }
  fs::path save_tokens(const std::string& name, const Shape& shape, int64_t real = -1) const {
    Tokens tokens(shape);
    for (int64_t i = 0; i < tokens.size(); ++i)
      tokens.data()[i] = real >= 0 && i >= real ? -1 : static_cast<int32_t>(i % 37);
    write_file(folder / name, npy_bytes(tokens));
    return folder / name;
  }
  std::vector<std::string> recorded(const fs::path& place) const {
    std::vector<std::string> outputs;
    for (const ManifestRecord& record : read_manifest(place)) outputs.push_back(record.output);
    return outputs;
  }

  Scratch folder;
  fs::path clips = folder / "clips";
  fs::path model = folder / "model.safetensors";
  Clip clip = made_clip(Activity::kWalk, 1, 20);
};

TEST_F(Outputs, ALossyCopyNeverReplacesItsOriginal) {
  with_model("encode", {clips, "-o", folder / "tokens"});
  expect_refused("decode", {folder / "tokens", "-o", clips}, clips / "a.bvh", "lossy copy");
  write_clip(folder / "other/c.bvh", clip);
  with_model("encode", {folder / "other", "-o", folder / "other"});
  expect_refused("decode", {folder / "other", "-o", folder / "other"}, folder / "other/c.bvh", "lossy copy");
  write_clip(folder / "d.bvh", clip);
  with_model("encode", {folder / "d.bvh", "-o", folder / "d.ktk"});
  expect_refused("decode", {folder / "d.ktk", "-o", folder / "d.bvh"}, folder / "d.bvh", "lossy copy");
  EXPECT_EQ(with_model("decode", {folder / "d.ktk", "-o", folder / "d.bvh"}).status, 0)
      << "the same again loses nothing";
}

TEST_F(Outputs, InputsReadOnlyFilesAndOtherArraysStay) {
  const fs::path tokens = save_tokens("t.npy", {4, 3});
  expect_refused("decode", {tokens, "--skeleton", clips / "a.bvh", "-o", clips / "a.bvh"}, clips / "a.bvh", "an input");
  write_file(folder / "kept.ktk", "kept");
  fs::permissions(folder / "kept.ktk", fs::perms::owner_read);
  expect_refused("encode", {clips / "b.bvh", "-o", folder / "kept.ktk"}, folder / "kept.ktk", "read-only");
  write_clip(clips / "b.npy", {random_array({5, 4}, 1)});
  expect_refused("encode", {clips, "-o", clips, "--format=npy"}, clips / "b.npy", "other than tokens");
  EXPECT_THAT(
      error_of([&] { Codec::open(model).decode(Tokens({2, 3}), clips / "b.bvh", {.skeleton = clips / "b.bvh"}); }),
      HasSubstr("an input"));

  fs::create_directory(folder / "run");
  for (const char* name : {kLastCheckpoint, kBestCheckpoint})
    fs::copy(fixture("released/v1/skeleton") / kLastCheckpoint, folder / "run" / name);
  EXPECT_THAT(run({"export", folder / "run", "-o", folder / "run" / kLastCheckpoint}).err,
              HasSubstr("training checkpoint"));
}

TEST_F(Outputs, ABatchIsNamedAsItIsWritten) {
  save_tokens("in/a.npy", {2, 4, 3});
  EXPECT_THAT(with_model("decode", {folder / "in/a.npy", "-o", folder / "x.bvh"}).out,
              HasSubstr(concat(folder / "x_0.bvh", " to ", folder / "x_1.bvh", ": 2 clips, 16 frames")));
  with_model("decode", {folder / "in", "-o", folder / "out"});
  EXPECT_THAT(recorded(folder / "out"), testing::ElementsAre("a_0.bvh", "a_1.bvh"));
  save_tokens("in/a_0.npy", {4, 3});
  EXPECT_THAT(with_model("decode", {folder / "in", "-o", folder / "new"}).err, HasSubstr("a_0.bvh: both"));
}

TEST_F(Outputs, TheManifestKeepsEarlierRecordsAndAnyName) {
  const fs::path out = folder / "out";
  with_model("encode", {clips, "-o", out, "--max_error=5"});
  for (const char* name : {"\xe9.bvh", "\xe8.bvh", "a.bvh"}) write_clip(folder / "more" / name, clip);
  with_model("encode", {folder / "more", "-o", out});
  EXPECT_EQ(with_model("decode", {out / "b.ktk", "-o", out / ""}).status, 0);
  EXPECT_THAT(recorded(out), testing::UnorderedElementsAre("a.ktk", "b.ktk", "\xe9.ktk", "\xe8.ktk", "b.bvh"));
  EXPECT_EQ(parse_json(read_manifest(out).back().line)["steps"], 0) << "a bounded file without tokens";
}

TEST_F(Outputs, FlatAndPaddedTokensDecodeAsTheirSteps) {
  const auto decode = [&](const fs::path& tokens, std::vector<std::string> more) {
    more.insert(more.end(), {tokens, "-o", folder / "out.bvh"});
    const Outcome outcome = with_model("decode", more);
    return std::pair(read_text(folder / "out.bvh"), outcome.err);
  };
  const auto [whole, quiet] = decode(save_tokens("grid.npy", {4, 3}), {});
  EXPECT_EQ(quiet, "");
  EXPECT_THAT(decode(save_tokens("flat.npy", {14}), {"--flat"}), testing::Pair(whole, HasSubstr("2 of its 3 tokens")));
  EXPECT_THAT(decode(folder / "flat.npy", {}).second, AllOf(HasSubstr("first level of 3"), HasSubstr("--flat")));
  EXPECT_EQ(decode(folder / "flat.npy", {"--flat", "--levels=2"}), decode(save_tokens("two.npy", {7, 2}), {}));
  EXPECT_THAT(decode(save_tokens("padded.npy", {6, 3}, 12), {}), testing::Pair(whole, ""));
  with_model("decode", {save_tokens("batch.npy", {2, 4, 3}, 18), "-o", folder / "item.bvh"});
  EXPECT_EQ(read_clip(folder / "item_1.bvh").values.rows(), 4);
  EXPECT_EQ(parse_json(run({"inspect", folder / "batch.npy", "--json"}).out)["type"], "tokens");
}

TEST_F(Outputs, OneWarningAboutManyClipsIsSaidOnce) {
  Clip prefixed = clip;
  for (Joint& joint : prefixed.skeleton()) joint.name.insert(0, "rig:");
  for (int i = 0; i < 6; ++i) write_clip(clips / concat("p", i, ".bvh"), prefixed);
  const std::string log = with_model("encode", {clips, "-o", folder / "out", "--format=npy", "--root_rate=9"}).err;
  EXPECT_THAT(log, AllOf(HasSubstr("(6 clips in all"), HasSubstr("--root_rate has no effect")));
  EXPECT_EQ(log.find("prefix"), log.rfind("prefix"));
}

}  // namespace
}  // namespace kinetok::test
