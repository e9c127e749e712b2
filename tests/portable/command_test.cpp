// What every system's build of the command must do. These also run under emulators and Wine.
#include "clip_io/clip_formats.h"
#include "support/support.h"

namespace kinetok::test {
namespace {

TEST(OnEverySystem, TheShippedModelsGiveTheirReleasedTokens) {
  const Scratch folder;
  for (const std::string clip : {"walk.bvh", "walk.glb"}) {
    const Outcome outcome =
        run({"encode", "-m", "humanoid_hands", fixture("released/shipped") / clip, "-o", folder / "tokens.npy"});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_TRUE(read_text(folder / "tokens.npy") == read_text(fixture("released/shipped/" + clip + ".npy"))) << clip;
  }
}

TEST(OnEverySystem, NamesOutsideAsciiSurviveAFoldersRoundTrip) {
  const Scratch scratch;
  const fs::path folder = scratch / "d\u00e9marche \u6b69\u304f";
  const std::string name = "\u0448\u0430\u0433 \U0001F6B6";
  write_file(folder / "clips" / (name + ".bvh"), read_text(fixture("released/shipped/walk.bvh")));
  for (int round = 0; round < 2; ++round) {  // the second replaces the first one's files
    const Outcome encoded = run({"encode", folder / "clips", "-o", folder / "tokens"});
    ASSERT_EQ(encoded.status, 0) << encoded.err;
    const Outcome decoded = run({"decode", folder / "tokens", "-o", folder / "decoded"});
    ASSERT_EQ(decoded.status, 0) << decoded.err;
  }
  EXPECT_EQ(read_clip(folder / "decoded" / (name + ".bvh")).values.shape(),
            read_clip(fixture("released/shipped/walk.bvh")).values.shape());
  const Outcome missing = run({"encode", folder / (name + ".bvh"), "-o", folder / "none.npy"});
  EXPECT_EQ(missing.status, 1);
  EXPECT_THAT(missing.err, HasSubstr(name));
}

TEST(OnEverySystem, AUsersFileIsNotReplaced) {
  const Scratch folder;
  write_file(folder / "own.npy", "mine");
  EXPECT_EQ(run({"encode", fixture("released/shipped/walk.bvh"), "-o", folder / "own.npy"}).status, 1);
  EXPECT_EQ(read_text(folder / "own.npy"), "mine");
}

TEST(OnEverySystem, AnEmptyModelNameIsRefused) {
  const Scratch folder;
  EXPECT_EQ(run({"encode", "-m", "", fixture("released/shipped/walk.bvh"), "-o", folder / "tokens.npy"}).status, 2);
}

}  // namespace
}  // namespace kinetok::test
