#include "bitstream/ktk.h"
#include "bitstream/root_track.h"
#include "support/support.h"

namespace kinetok::test {
namespace {

Ktk small_ktk() {
  const Body body{{{"", -1, {1, 2, 3}, {Channel::kZRotation, Channel::kXPosition}, {{4, 5, 6}}}}, {0.25F}};
  return {0x0123456789abcdef, {{1, 2}, 0.0083333, body}, Tokens({3, 2}, {0, 1, 1023, 5, 77, 512}), "track"};
}

TEST(KtkFile, RoundTrips) {
  const Ktk ktk = small_ktk();
  KtkSizes sizes;
  const Ktk read = parse_ktk(ktk_bytes(ktk), &sizes);
  EXPECT_EQ(read.model_hash, ktk.model_hash);
  EXPECT_EQ(read.metadata.segments, ktk.metadata.segments);
  EXPECT_EQ(read.metadata.frame_time, ktk.metadata.frame_time);
  EXPECT_EQ(read.metadata.body, ktk.metadata.body);
  EXPECT_EQ(read.tokens, ktk.tokens);
  EXPECT_EQ(read.root_track, ktk.root_track);
  EXPECT_EQ(sizes.motion, sizes.total - sizes.skeleton - 16);
}

TEST(KtkFile, EveryFlippedByteAndEveryCutIsAnError) {
  std::string bytes = ktk_bytes(small_ktk());
  for (size_t i = 0; i < bytes.size(); ++i) {
    EXPECT_THAT(error_of([&] { parse_ktk(bytes.substr(0, i)); }),
                testing::AnyOf(HasSubstr("cut short"), HasSubstr("empty")))
        << i;
    bytes[i] ^= 0x10;
    EXPECT_THAT(error_of([&] { parse_ktk(bytes); }),
                testing::AnyOf(HasSubstr("damaged"), HasSubstr("cut short"), HasSubstr("not a .ktk")))
        << i;
    bytes[i] ^= 0x10;
  }
  bytes[4] = 4;
  EXPECT_THAT(error_of([&] { parse_ktk(bytes); }), AllOf(HasSubstr("version 4"), HasSubstr("version 1 to 3")));
}

TEST(RootTrack, HoldsAWrongPathToTheTruthWithinItsBudget) {
  const Clip clip = made_clip(Activity::kTurn, 1, 600);
  const auto representation = fit_skeleton({clip});
  const Extracted truth = representation.features->extract(clip);
  std::vector<RootStep> steps = representation.features->root_steps(truth.frames);
  for (RootStep& step : steps) step = {0.7 * step.turn, {0.8 * step.move[0], step.move[1] + 3}, step.height + 40};
  const auto worst = [&](const RootPath& path) {
    double most = 0;
    for (size_t t = 0; t < path.size(); ++t) {
      const RootPlace& real = truth.root[t];
      most = std::max({most,
                       std::hypot(path[t].ground[0] - real.ground[0], path[t].ground[1] - real.ground[1],
                                  path[t].height - real.height),
                       300 * std::abs(path[t].heading - real.heading)});
    }
    return most;
  };
  const double drift = worst(integrate(steps, truth.root.front()));
  EXPECT_GT(drift, 1000);

  const std::vector<int64_t> segments{1, 299, 300};
  for (const auto& [rate, bound] : {std::pair{150.0, 3.0}, {30.0, drift / 20}}) {
    const std::string track = encode_root_track(truth.root, steps, segments, rate * 20);
    EXPECT_LE(8 * track.size(), rate * 20);
    EXPECT_LT(worst(decode_root_track(track, steps, segments)), bound);
    EXPECT_THAT(error_of([&] { decode_root_track(track.substr(0, 9), steps, segments); }), HasSubstr("ends"));
  }
}

}  // namespace
}  // namespace kinetok::test
