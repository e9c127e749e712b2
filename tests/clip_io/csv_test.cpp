#include "clip_io/csv_file.h"
#include "support/support.h"

namespace kinetok::test {
namespace {

TEST(CsvEpisodes, GiveTheSameActionsHoweverTheyWereSaved) {
  for (const char* text :
       {"x,grip\n0.5,1\n-2,0\n", "\xEF\xBB\xBFx,grip\r\n0.5,1\r\n-2,0\r\n\r\n", "x\tgrip\r0.5\t1\r-2\t0",
        "sep=;\nx;grip\n0,5;1\n-2;0\n;\n", "\"x\", \"grip\",\n\"5e-1\", True,\n-2, False,\n",
        ",x,grip\n0,0.5,1\n1,-2,0\n", "# x,grip\n0.5,1\n-2,0\n", "time (ms),x,frame,grip\n0,0.5,0,1\n20,-2,1,0\n",
        "Log of arm 2\n\nx,grip\n0.5,1\n-2,0\n", "x,grip\nm,open\n0.5,1\n-2,0\n",
        "x,task,grip\n0.5,pick,1\n-2,place,0\n"}) {
    const Clip clip = parse_csv_clip(text);
    EXPECT_EQ(clip.values, Array<float>({2, 2}, {0.5, 1, -2, 0})) << text;
    EXPECT_THAT(clip.channel_names, testing::ElementsAre("x", "grip")) << text;
  }
}

TEST(CsvEpisodes, TimesGiveTheRate) {
  EXPECT_DOUBLE_EQ(parse_csv_clip("timestamp,x\n1700000000000,1\n1700000000020,2\n").frame_time, 0.02);
  std::string text;
  for (int t = 0; t < 12; ++t) text += concat(0.1 * t, ",", t * t, "\n");
  const Clip clip = parse_csv_clip(text);
  EXPECT_NEAR(clip.frame_time, 0.1, 1e-9);
  EXPECT_EQ(clip.values.row_size(), 1);
  EXPECT_THAT(clip.warnings.at(0).text, HasSubstr("its first column"));
}

TEST(CsvEpisodes, ClocksAndCountersAreKnownByTheirValues) {
  for (const char* clock : {"Time (Seconds)", "elapsed_time"}) {
    const Clip clip = parse_csv_clip(concat(clock, ",frame_idx,index\n0,0,0.5\n0.02,1,0.1\n0.04,2,0.3\n"));
    EXPECT_NEAR(clip.frame_time, 0.02, 1e-9);
    EXPECT_THAT(clip.channel_names, testing::ElementsAre("index"));
  }
}

TEST(CsvEpisodes, FaultsAreNamedWithTheirPlace) {
  for (const auto& [text, message] :
       std::map<std::string, std::string>{{"a,b\n1,2\n3\n", "line 3: expected 2 fields, found 1"},
                                          {"a,b,c\n1,,2\n", "line 2, column 'b'"},
                                          {"1,nan\n", "line 1, column 2"},
                                          {"a,b\n#DIV/0!,2\n1,2\n", "line 2, column 'a'"},
                                          {"1;2\n#N/A;2\n", "line 2, column 1"},
                                          {"t,a\n1,0\n0,0\n", "one episode"},
                                          {"\xff\xfe"
                                           "a",
                                           "UTF-16"},
                                          {"a,b\n", "found none"}})
    EXPECT_THAT(error_of([&] { parse_csv_clip(text); }), HasSubstr(message));
}

TEST(CsvEpisodes, AreWrittenAsTheyAreRead) {
  const Scratch folder;
  for (const std::vector<std::string>& names : {std::vector<std::string>{}, {"a, \"b\"", "c", "d"}}) {
    const Clip clip{.values = {{2, 3}, {0, 1, 2, 0.1F, 1e-9F, 5}}, .channel_names = names};
    write_clip(folder / "a.csv", clip);
    EXPECT_EQ(read_clip(folder / "a.csv").values, clip.values);
    EXPECT_EQ(read_clip(folder / "a.csv").channel_names, names);
  }
}

}  // namespace
}  // namespace kinetok::test
