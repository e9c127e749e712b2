#include "base/hash.h"
#include "codec/kept_models.h"
#include "files/model_paths.h"
#include "jobs/outputs_fixture.h"

namespace kinetok::test {
namespace {

using TokenFiles = Outputs;

TEST_F(TokenFiles, TheManifestKeepsEarlierRecordsAndAnyName) {
  const fs::path out = folder / "out";
  with_model("encode", {clips, "-o", out, "--max_error=5"});
  for (const char* name : {"\xe9.bvh", "\xe8.bvh", "a.bvh"}) write_clip(folder / "more" / name, clip);
  with_model("encode", {folder / "more", "-o", out});
  EXPECT_EQ(with_model("decode", {out / "b.ktk", "-o", out / ""}).status, 0);
  EXPECT_THAT(recorded(out), testing::UnorderedElementsAre("a.ktk", "b.ktk", "\xe9.ktk", "\xe8.ktk", "b.bvh"));
  EXPECT_EQ(parse_json(read_manifest(out).back().line)["steps"], 0) << "a bounded file without tokens";
}

TEST_F(TokenFiles, FlatAndPaddedTokensDecodeAsTheirSteps) {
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

TEST_F(TokenFiles, TheManifestHoldsNoAbsolutePath) {
  with_model("encode", {clips, "-o", folder / "tokens"});
  EXPECT_THAT(read_text(folder / "tokens" / kManifestFile), testing::Not(HasSubstr(folder.path().string())));
  EXPECT_EQ(resolved(read_manifest(folder / "tokens").front().source), resolved(clips / "a.bvh"));
}

TEST_F(TokenFiles, BareTokensDecodeOnlyWithTheModelThatTheirManifestNames) {
  write_clip(clips / "inner/c.bvh", clip);
  with_model("encode", {clips, "-o", folder / "tokens", "--format=npy"});
  for (const char* name : {"tokens", "tokens/a.npy", "tokens/inner"}) {
    const Outcome outcome = run({"decode", "-m", other_model(), folder / name, "-o", folder / "out/"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("the model that encoded it"));
  }
}

TEST_F(TokenFiles, AFolderHoldsTheTokensOfOneModel) {
  const fs::path tokens = folder / "tokens";
  with_model("encode", {clips, "-o", tokens});
  write_clip(folder / "more/c.bvh", clip);
  EXPECT_THAT(run({"encode", "-m", other_model(), folder / "more", "-o", tokens}).err, HasSubstr("tokens of model"));
  EXPECT_EQ(run({"encode", "-m", other_model(), folder / "more/c.bvh", "-o", tokens / "c.npy"}).status, 1);
  with_model("encode", {folder / "more/c.bvh", "-o", tokens / "c.npy"});
  EXPECT_THAT(recorded(tokens), testing::ElementsAre("a.ktk", "b.ktk", "c.npy"));
}

TEST_F(TokenFiles, TheManifestIsTrueWheneverACommandStops) {
  const fs::path tokens = folder / "tokens";
  with_model("encode", {clips, "-o", tokens});
  const Tokenizer other = Tokenizer::open(other_model());
  std::vector<Job> jobs{{{clips / "a.bvh"}, tokens / "a.ktk"}, {{clips / "b.bvh"}, tokens / "b.ktk"}};
  const ManifestWriter manifest(other, ManifestWriter::Command::kEncode, jobs, tokens, /*force=*/true);
  EXPECT_THAT(recorded(tokens), testing::IsEmpty());
  jobs[1].written = {{.path = jobs[1].output, .model_hash = other.model.info().hash}};
  manifest.add(jobs[1]);
  ASSERT_THAT(recorded(tokens), testing::ElementsAre("b.ktk"));
  EXPECT_EQ(read_manifest(tokens).front().model_hash, hash_text(other.model.info().hash));
}

TEST_F(TokenFiles, ARunKeepsEachModelThatWroteTokens) {
  const fs::path checkpoint = folder / "run" / kBestCheckpoint;
  write_file(checkpoint, read_text(model));
  for (const char* format : {"ktk", "npy"})
    run({"encode", "-m", folder / "run", clips, "-o", folder / format, "--format", format});
  EXPECT_EQ(visible_names(folder / "run" / kKeptModelsFolder).size(), 1);
  write_file(checkpoint, read_text(other_model()));
  run({"encode", "-m", folder / "run", clips / "a.bvh", "-o", folder / "newer.ktk"});
  for (const char* format : {"ktk", "npy"}) {
    ASSERT_EQ(run({"decode", "-m", folder / "run", folder / format, folder / "newer.ktk", "-o", folder / "out"}).status,
              0);
    with_model("decode", {folder / format, "-o", folder / "expected"});
    EXPECT_EQ(read_text(folder / "out/a.bvh"), read_text(folder / "expected/a.bvh"));
    EXPECT_NE(read_text(folder / "out/a.bvh"), read_text(folder / "out/newer.bvh"));
  }
}

TEST_F(TokenFiles, JsonAndTextDecodeAsTheArrayDoes) {
  const auto decode = [&](const fs::path& tokens, const char* flag = "--threads=1") {
    const Outcome outcome = with_model("decode", {tokens, "-o", folder / "out.bvh", flag});
    return outcome.status == 0 ? read_text(folder / "out.bvh") : outcome.err;
  };
  const auto saved = [&](const char* name, const char* text) {
    write_file(folder / name, text);
    return folder / name;
  };
  const std::string expected = decode(save_tokens("t.npy", {2, 3}));
  EXPECT_EQ(decode(saved("t.json", "[[0, 1, 2], [3, 4, 5]]")), expected);
  EXPECT_EQ(decode(saved("t.txt", "# steps\n0.0e+00 1 2\n3 4 5\n")), expected);
  EXPECT_EQ(decode(saved("t.csv",
                         "\xef\xbb\xbf"
                         "0,1,2\r\n3,4,5\r\n\r\n")),
            expected);
  EXPECT_EQ(decode(saved("t.txt", "0 1 2 3 4 5"), "--flat"), expected);
  EXPECT_THAT(decode(saved("t.json", "[[0, 1, 2], [3, 4]]")), HasSubstr("t.json: tokens[1]: expected a list of 3"));
  EXPECT_THAT(decode(saved("t.txt", "0 1 2\n3 x 5")), HasSubstr("t.txt: line 2: expected a token"));
  EXPECT_THAT(decode(saved("t.csv", "0,,2\n3,,5")), HasSubstr("an empty cell"));
  EXPECT_THAT(decode(saved("t.csv", "#N/A,1,2\n3,4,5")), HasSubstr("found '#N/A'"));
}

TEST_F(TokenFiles, TokensThatMayBeTransposedAreRefused) {
  const auto decode = [&](const fs::path& tokens, const char* flag = "--threads=1") {
    return with_model("decode", {tokens, "-o", folder / "out.bvh", flag});
  };
  EXPECT_THAT(decode(save_tokens("long/t.npy", {3, 20})).err, HasSubstr("transpose"));
  const fs::path ambiguous = save_tokens("short/t.npy", {3, 2});
  EXPECT_THAT(decode(ambiguous).err, AllOf(HasSubstr("transpose"), HasSubstr("--levels 2")));
  EXPECT_EQ(decode(ambiguous, "--levels=2").status, 0);
  save_tokens("short/u.npy", {7, 2});
  EXPECT_EQ(decode(ambiguous).status, 0) << "the arrays beside it have 2 levels";
}

}  // namespace
}  // namespace kinetok::test
