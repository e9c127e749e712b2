#include <fstream>

#include "base/bytes.h"
#include "base/platform.h"
#include "base/random.h"
#include "base/thread_pool.h"
#include "support/support.h"

namespace kinetok::test {
namespace {

using testing::ElementsAre;

TEST(Text, NaturalOrderComparesNumbersByValue) {
  std::vector<std::string> names{"f10", "f2", "f02x", "e", "f1"};
  std::ranges::sort(names, natural_less);
  EXPECT_THAT(names, ElementsAre("e", "f1", "f2", "f02x", "f10"));
}

TEST(Text, QuotedTextCannotDriveATerminal) { EXPECT_EQ(quote("a\x1b[2J\n\xff"), "'a?[2J?\?'"); }

TEST(Shape, OverflowIsAnError) {
  EXPECT_THAT(error_of([] { element_count(Shape{0, int64_t{1} << 40, int64_t{1} << 40}); }), HasSubstr("impossible"));
}

TEST(Random, PermutationIsNumPys) { EXPECT_THAT(permutation(0, 10), ElementsAre(2, 8, 4, 9, 1, 6, 7, 3, 0, 5)); }

TEST(Bytes, VarintsRoundTripAndTheEndIsAnError) {
  ByteWriter out;
  for (const int64_t value : std::vector<int64_t>{0, -64, 64, INT64_MIN}) out.put_varint(zigzag(value));
  ByteReader in(out.bytes());
  for (const int64_t value : std::vector<int64_t>{0, -64, 64, INT64_MIN}) EXPECT_EQ(unzigzag(in.get_varint()), value);
  EXPECT_THAT(error_of([&] { in.get_varint(); }), HasSubstr("cut short"));
}

TEST(JsonText, ErrorsGiveTheLineAndDeepNestingIsRefused) {
  EXPECT_THAT(error_of([] { parse_json("{\n\"a\": }"); }), HasSubstr("line 2"));
  EXPECT_THAT(error_of([] { parse_json(std::string(100'000, '[')); }), HasSubstr("nested"));
}

TEST(Files, AnUncommittedWriteLeavesNoTrace) {
  const Scratch folder;
  write_file(folder / "a", "old");
  AtomicFile(folder / "a").write("new");
  EXPECT_EQ(read_text(folder / "a"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), fs::directory_iterator()), 1);
}

TEST(Platform, KnowsItsProgramAndItsCpus) {
  EXPECT_EQ(system::own_program().stem(), "kinetok_tests");
  EXPECT_GE(platform::usable_cpus(), 1);
}

TEST(Threads, EveryItemRunsOnceAndErrorsReachTheCaller) {
  ThreadPool pool(3);
  std::vector<int> visits(1000);
  for (int round = 0; round < 20; ++round) {
    pool.run(1000, 7, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) ++visits[i];
    });
    EXPECT_EQ(error_of([&] { pool.run(50, 1, [](int64_t, int64_t) { fail("broken"); }); }), "broken");
  }
  EXPECT_THAT(visits, testing::Each(20));
}

}  // namespace
}  // namespace kinetok::test
