#include "support/config_support.h"
#include "support/torch_support.h"

namespace kinetok::test {
namespace {

TEST(Manual, ListsEveryConfigKeyAsTheHelpDoes) {
  EXPECT_THAT(read_text(fixture("../docs/config.md")), HasSubstr(configured().help("motion")));
}

TEST(Manual, EveryHelpHasAnExample) {
  std::vector<std::vector<std::string>> commands{{}};
  for (size_t i = 0; i < commands.size(); ++i) {
    std::vector<std::string> words = commands[i];
    words.emplace_back("--help");
    const std::string help = run(words).out;
    EXPECT_THAT(help, HasSubstr("Example: kinetok " + join(commands[i], " ")));
    std::istringstream lines(help);
    bool listed = false;
    for (std::string line; std::getline(lines, line);) {
      if (listed && line.starts_with("  ") && line.size() > 2 && line[2] != ' ') {
        words.back() = line.substr(2, line.find(' ', 2) - 2);
        commands.push_back(words);
      }
      listed = line == "Subcommands:" || line == "SUBCOMMANDS:" || (listed && !line.empty());
    }
  }
  EXPECT_THAT(commands, testing::Contains(std::vector<std::string>{"mask", "decode"}));
}

TEST(Manual, TheVersionNamesLibTorchAndTheInstructionSet) {
  EXPECT_THAT(run({"--version"}).out, testing::ContainsRegex("LibTorch: 2\\.[0-9]+.*\ninstruction set: [A-Z]"));
}

}  // namespace
}  // namespace kinetok::test
