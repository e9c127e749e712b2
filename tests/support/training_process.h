#pragma once

#include <chrono>
#include <thread>

#include "files/model_paths.h"
#include "support/torch_support.h"

namespace kinetok::test {

/// Real `kinetok train` processes, on seven small clips.
class TrainingProcess : public testing::Test {
 protected:
  using Words = std::vector<std::string>;

  TrainingProcess() {
    for (int i = 0; i < 7; ++i)
      write_clip(clips / concat("clip", i, ".bvh"), made_clip(static_cast<Activity>(i % 4), i, 35 + 11 * i));
    write_clip(folder / "val/clip.bvh", made_clip(Activity::kWalk, 9, 50));
    write_file(folder / "small.json", json_text({{"output_emb_width", 16},
                                                 {"code_dim", 32},
                                                 {"depth", 2},
                                                 {"max_seq_length", 12},
                                                 {"batch_size", 6},
                                                 {"lr", 3e-3},
                                                 {"warm_up_iter", 0},
                                                 {"total_iter", 40},
                                                 {"print_iter", 10},
                                                 {"eval_iter", 20},
                                                 {"dead_code_ratio", 0.5},
                                                 {"threads", 1},
                                                 {"data_root", clips.string()},
                                                 {"val_root", (folder / "val").string()},
                                                 {"cache_dir", (folder / "cache").string()}}));
  }

  Words command(const std::string& name, const Words& more = {}) const {
    Words words{"train", "--config", folder / "small.json", "--out_dir", folder / name};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  void train(const std::string& name, const Words& more = {}) const {
    const Outcome outcome = run(command(name, more));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  std::string last_bytes(const std::string& name) const { return read_text(folder / name / kLastCheckpoint); }
  ModelFile last(const std::string& name) const { return parse_model_file(last_bytes(name)); }

  /// One field of the records of one split in metrics.jsonl.
  std::vector<double> metric(const std::string& name, const std::string& split, const std::string& field) const {
    std::vector<double> values;
    std::istringstream lines(read_text(folder / name / "metrics.jsonl"));
    for (std::string line; std::getline(lines, line);) {
      if (const Json record = parse_json(line); record["split"] == split) values.push_back(record.at(field));
    }
    return values;
  }

  /// Waits until `done()`, or until the process has ended.
  template <class Done>
  static void await(Process& process, const Done& done) {
    while (process.running() && !done()) std::this_thread::sleep_for(std::chrono::microseconds(300));
  }
  static void await_training(Process& process) {
    await(process, [&] { return process.log().find(": loss ") != std::string::npos; });
  }

  /// The living processes of a process group, oldest first.
  static std::vector<pid_t> members(pid_t group) {
    std::vector<pid_t> found;
    for (const auto& entry : fs::directory_iterator("/proc")) {
      if (!parse_number(entry.path().filename().string())) continue;
      const std::string stat = read_text(entry.path() / "stat");
      std::istringstream fields(stat.substr(stat.rfind(')') + 1));
      char state = 0;
      pid_t parent = 0;
      pid_t own_group = 0;
      if (fields >> state >> parent >> own_group && own_group == group && state != 'Z')
        found.push_back(std::stoi(stat));
    }
    return found;
  }

  /// False if some are still there after a generous wait.
  static bool all_end(pid_t group) {
    for (int i = 0; i < 3000 && !members(group).empty(); ++i)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return members(group).empty();
  }

  Scratch folder;
  fs::path clips = folder / "clips";
};

}  // namespace kinetok::test
