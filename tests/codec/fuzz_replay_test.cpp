#include "fuzz/targets.h"
#include "support/support.h"

namespace kinetok::test {
namespace {

TEST(FuzzTargets, AcceptTheirSeedsAndRefuseAnEmptyFile) {
  for (const fuzz::Target& target : fuzz::targets(fixture("formats/fixtures"))) {
    for (const std::string& seed : target.seeds)
      EXPECT_EQ(error_of([&] { target.run(seed); }), "(no error)") << target.name;
    EXPECT_NE(error_of([&] { target.run(""); }), "(no error)") << target.name;
  }
}

TEST(FuzzTargets, RefuseWhatOnceBrokeThem) {
  for (const fuzz::Target& target : fuzz::targets(fixture("formats/fixtures"))) {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(fixture("fuzz/found") / target.name, absent)) {
      EXPECT_NE(error_of([&] { target.run(read_text(entry.path())); }), "(no error)") << entry.path();
    }
  }
}

}  // namespace
}  // namespace kinetok::test
