#include <sys/resource.h>

#include "files/model_paths.h"
#include "jobs/outputs_fixture.h"

namespace kinetok::test {
namespace {

TEST_F(Outputs, ALossyCopyNeverReplacesItsOriginal) {
  for (const std::string name : {"a", "b"})
    with_model("encode", {clips / (name + ".bvh"), "-o", folder / "one_by_one" / (name + ".ktk")});
  expect_refused("decode", {folder / "one_by_one", "-o", clips}, clips / "a.bvh");

  write_clip(folder / "other/c.bvh", clip);
  with_model("encode", {folder / "other", "-o", folder / "tokens"});
  make_folder(folder / "moved");
  fs::rename(folder / "tokens", folder / "moved/tokens");
  expect_refused("decode", {folder / "moved/tokens", "-o", folder / "other"}, folder / "other/c.bvh");
}

TEST_F(Outputs, AnOriginalThatConvertWroteStaysToo) {
  run({"convert", clips, "-o", folder / "converted"});
  with_model("encode", {folder / "converted", "-o", folder / "tokens"});
  expect_refused("decode", {folder / "tokens", "-o", folder / "converted"}, folder / "converted/a.bvh", "an input");
}

TEST_F(Outputs, EveryCommandReplacesItsOwnFileUntilSomeoneChangesIt) {
  const fs::path tokens = save_tokens("t.npy", {4, 3});
  write_file(folder / "splats.npy", npy_bytes(Array<float>({1, 14}, std::vector<float>(14, 0.5F))));
  const std::vector<std::vector<std::string>> commands{
      {"encode", "-m", model, clips / "a.bvh", "-o", folder / "out.ktk"},
      {"encode", "-m", model, clips / "a.bvh", "-o", folder / "out.npy"},
      {"decode", "-m", model, tokens, "-o", folder / "character.glb"},
      {"convert", clips / "a.bvh", "-o", folder / "a.glb"},
      {"view", clips, "-o", folder / "view_clips.html"},
      {"splat", "export", folder / "splats.npy", "-o", folder / "scene.ply"},
      {"splat", "import", folder / "scene.ply", "-o", folder / "back.npy"}};
  for (const std::vector<std::string>& words : commands) {
    SCOPED_TRACE(words.back());
    for (int again = 0; again < 2; ++again) ASSERT_EQ(run(words).status, 0);
    append_to_file(words.back(), "an edit");
    expect_refused(words, words.back());
    EXPECT_EQ(run(words).status, 0);
  }
}

TEST_F(Outputs, NothingIsWrittenIfOneOutputIsRefused) {
  write_file(folder / "out/b.ktk", "mine");
  EXPECT_EQ(with_model("encode", {clips, "-o", folder / "out", "--skip_bad"}).status, 1);
  EXPECT_THAT(visible_names(folder / "out"), testing::ElementsAre("b.ktk"));
  write_file(folder / "listed" / kManifestFile, R"({"audio": "a.wav"})");
  expect_refused("encode", {clips, "-o", folder / "listed"}, folder / "listed" / kManifestFile);
}

TEST_F(Outputs, ExportReplacesNoOtherModel) {
  const fs::path exported = folder / "exported.safetensors";
  for (int again = 0; again < 2; ++again) EXPECT_EQ(run({"export", model, "-o", exported}).status, 0);
  expect_refused({"export", other_model(), "-o", exported}, exported, "another model");
}

TEST_F(Outputs, AFullDiskIsNoBadInput) {
  write_clip(clips / "long.bvh", made_clip(Activity::kWalk, 1, 2000));
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{100'000, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  Process process({"convert", clips, "-o", folder / "out", "--skip_bad"});
  setrlimit(RLIMIT_FSIZE, &usual);
  const Outcome outcome = process.wait();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("long.bvh: cannot write"), testing::Not(HasSubstr("skipped"))));
}

TEST_F(Outputs, TheNextCommandRemovesWhatAKilledOneLeft) {
  const fs::path abandoned = folder / "out/.gone.ktk.partial-123-0";
  const fs::path users = folder / "out/.notes.partial-draft";
  for (const fs::path& path : {abandoned, users}) write_file(path, "text");
  const AtomicFile being_written(folder / "out/other.ktk");
  with_model("encode", {clips, "-o", folder / "out"});
  EXPECT_FALSE(fs::exists(abandoned));
  EXPECT_TRUE(fs::exists(users));
  EXPECT_TRUE(fs::exists(being_written.temporary()));
}

TEST_F(Outputs, ConvertCarriesCaptionsAndListsAlong) {
  const std::map<fs::path, std::string> beside{{"a.txt", "a walk"}, {"a.json", "{}"}, {"train.txt", "a\nb\n"}};
  for (const auto& [name, text] : beside) write_file(clips / name, text);
  for (int again = 0; again < 2; ++again)
    EXPECT_EQ(run({"convert", clips, "-o", folder / "out", "--format=glb"}).status, 0);
  for (const auto& [name, text] : beside) EXPECT_EQ(read_text(folder / "out" / name), text);
  EXPECT_EQ(run({"convert", clips, "-o", folder / "data", "--to=humanml3d"}).status, 0);
  EXPECT_EQ(read_text(folder / "data/texts/a.json"), "{}");
}

TEST_F(Outputs, AHumanMlFolderSparesListsAndEditedCaptions) {
  write_file(clips / "a.txt", "a walk");
  const std::vector<std::string> words{"convert", clips, "-o", folder / "data", "--to=humanml3d"};
  for (int again = 0; again < 2; ++again) ASSERT_EQ(run(words).status, 0);
  write_file(folder / "data/texts/a.txt", "a slow walk");
  expect_refused(words, folder / "data/texts/a.txt");
  write_file(clips / "train.txt", "a\nb\n");
  expect_refused({"convert", clips, "-o", clips, "--to=humanml3d"}, clips / "train.txt");
}

TEST_F(Outputs, EachNameTakesOneLineOfAHumanMlList) {
  fs::rename(clips / "b.bvh", clips / "two\nlines.bvh");
  ASSERT_EQ(run({"convert", clips, "-o", folder / "data", "--to=humanml3d"}).status, 0);
  EXPECT_EQ(read_text(folder / "data/all.txt"), "a\ntwo_lines\nMa\nMtwo_lines\n");
  EXPECT_TRUE(fs::exists(folder / "data/new_joint_vecs/two_lines.npy"));
}

TEST_F(Outputs, InputsReadOnlyFilesAndOtherArraysStay) {
  const fs::path tokens = save_tokens("t.npy", {4, 3});
  expect_refused("decode", {tokens, "--skeleton", clips / "a.bvh", "-o", clips / "a.bvh"}, clips / "a.bvh", "an input");
  write_file(folder / "kept.ktk", "kept");
  fs::permissions(folder / "kept.ktk", fs::perms::owner_read);
  expect_refused("encode", {clips / "b.bvh", "-o", folder / "kept.ktk"}, folder / "kept.ktk", "read-only");
  write_clip(clips / "b.npy", {random_array({5, 4}, 1)});
  expect_refused("encode", {clips, "-o", clips, "--format=npy", "--only=bvh"}, clips / "b.npy");
  EXPECT_THAT(
      error_of([&] { Codec::open(model).decode(Tokens({2, 3}), clips / "b.bvh", {.skeleton = clips / "b.bvh"}); }),
      HasSubstr("an input"));

  fs::create_directory(folder / "run");
  for (const char* name : {kLastCheckpoint, kBestCheckpoint})
    fs::copy(fixture("released/v1/skeleton") / kLastCheckpoint, folder / "run" / name);
  EXPECT_THAT(run({"export", folder / "run", "-o", folder / "run" / kLastCheckpoint}).err, HasSubstr("another model"));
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
