#include "support/released.h"

#include "files/model_paths.h"
#include "support/torch_support.h"

namespace kinetok::test {
namespace {

TEST(ReleasedRuns, ResumeFromTheirStep) {
  for (const fs::path& folder : released_with("args.json")) {
    const Scratch work;
    for (const char* name : {"args.json", kLastCheckpoint}) fs::copy(folder / name, work / name);
    std::vector<std::string> command{"train", "--resume", "--out_dir", work.path(), "--total_iter", "22"};
    command.insert(command.end(), {"--print_iter", "1", "--data_root", released_clip(folder)});
    if (folder.filename() == "lift") command.insert(command.end(), {"--val_root", released_clip(folder)});
    if (folder.filename() == "robot") command.insert(command.end(), {"--urdf", folder / "robot.urdf"});
    const Outcome outcome = run(command);
    ASSERT_EQ(outcome.status, 0) << folder << outcome.err;
    const std::string metrics = read_text(work / "metrics.jsonl");
    EXPECT_EQ(parse_json(metrics.substr(0, metrics.find('\n')))["step"], 21) << folder;
  }
}

TEST(ReleasedRuns, StillDecodeTheirClipsAfterResuming) {
  const fs::path folder = fixture("released/v2/lapped");
  const Scratch work;
  for (const char* name : {"args.json", kLastCheckpoint}) fs::copy(folder / name, work / name);
  const Outcome resumed =
      run({"train", "--resume", "--out_dir", work.path(), "--total_iter", "22", "--data_root", released_clip(folder)});
  ASSERT_EQ(resumed.status, 0) << resumed.err;
  const Outcome outcome = run({"decode", "-m", work.path(), folder / "plain.ktk", "-o", work / "decoded.bvh"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST(ReleasedRuns, LiftersGiveTheRecordedPoses) {
  const Scratch work;
  for (const fs::path& folder : released_with("poses.npy")) {
    for (const char* name : {"model.safetensors", kLastCheckpoint}) {
      const Outcome outcome = run({"lift", "-m", folder / name, released_clip(folder), "-o", work / "poses.npy"});
      ASSERT_EQ(outcome.status, 0) << outcome.err;
      expect_same_values(work / "poses.npy", folder / "poses.npy");
    }
  }
}

TEST(ReleasedRuns, MaskModelsGiveTheRecordedStrings) {
  for (const fs::path& folder : released_with("strings.jsonl")) {
    for (const char* name : {"model.npz", kLastCheckpoint})
      EXPECT_EQ(run({"mask", "encode", "-m", folder / name, released_clip(folder)}).out,
                read_text(folder / "strings.jsonl"));
  }
}

}  // namespace
}  // namespace kinetok::test
