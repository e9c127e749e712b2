#include "kinetok/data/generators.h"

#include "support/torch_support.h"

namespace kinetok::test {
namespace {

using namespace data;

Sequences golden_clips() {
  nn::State all = golden("generators", "clip.");
  Sequences clips;
  for (int i = 0; i < 4; ++i) {
    clips.inputs.push_back(all[concat(i, ".inputs")]);
    clips.targets.push_back(all[concat(i, ".targets")]);
    clips.cameras.push_back(all[concat(i, ".cameras")]);
  }
  return clips;
}

GeneratorOptions mirrored_rank(int64_t rank) { return {2, 1, Mirror{{0, 1}, {3, 2}, {1}, {2}}, rank, 2}; }

std::vector<Batch> epoch_of(ChunkedGenerator& generator) {
  std::vector<Batch> batches;
  while (auto batch = generator.next()) batches.push_back(*batch);
  EXPECT_EQ(std::ssize(batches), generator.num_batches());
  return batches;
}

void expect_golden(const std::vector<Batch>& batches, const std::string& name) {
  nn::State state;
  for (size_t i = 0; i < batches.size(); ++i) {
    state[concat(i, ".inputs")] = batches[i].inputs;
    if (batches[i].targets.defined()) state[concat(i, ".targets")] = batches[i].targets;
    if (batches[i].cameras.defined()) state[concat(i, ".cameras")] = batches[i].cameras;
  }
  expect_close(state, golden("generators", name + "."), 0);
}

/// One clip whose frames hold their own numbers.
Sequences counting(int64_t frames) { return {{torch::arange(frames, torch::kFloat).view({-1, 1})}}; }

std::vector<float> values_of(const torch::Tensor& tensor) {
  const Array<float> array = nn::to_array(tensor);
  return {array.values().begin(), array.values().end()};
}

TEST(Chunked, MatchesTheReference) {
  const Sequences clips = golden_clips();
  ChunkedGenerator plain({clips.inputs}, {.batch_size = 4, .chunk_length = 3, .shuffle = false});
  expect_golden(epoch_of(plain), "plain");
  ChunkedGenerator dropped({clips.inputs, clips.targets},
                           {.batch_size = 4, .chunk_length = 3, .last_batch = LastBatch::kDrop});
  expect_golden(epoch_of(dropped), "dropped");
  for (const int64_t rank : {0, 1}) {
    ChunkedGenerator full(clips, {.batch_size = 4, .chunk_length = 3, .seed = 7}, mirrored_rank(rank));
    full.set_epoch(3);
    expect_golden(epoch_of(full), concat("rank", rank));
  }
}

TEST(Chunked, RanksGetEquallyManyBatchesNoneEmptyAndEveryChunk) {
  for (const int64_t chunks : {1, 5, 8}) {
    for (const int64_t ranks : {2, 3}) {
      std::multiset<float> seen;
      for (int64_t rank = 0; rank < ranks; ++rank) {
        ChunkedGenerator generator(counting(chunks), {.batch_size = 2}, {.rank = rank, .world_size = ranks});
        const std::vector<Batch> batches = epoch_of(generator);
        EXPECT_EQ(std::ssize(batches), (chunks + 2 * ranks - 1) / (2 * ranks));
        for (const Batch& batch : batches) {
          EXPECT_GT(batch.inputs.size(0), 0);
          for (const float value : values_of(batch.inputs)) seen.insert(value);
        }
      }
      EXPECT_EQ(std::ssize(seen), (chunks + ranks - 1) / ranks * ranks);
      EXPECT_EQ(std::ssize(std::set(seen.begin(), seen.end())), chunks);
    }
  }
}

TEST(Chunked, AnEndlessStreamResumesOnAnotherNumberOfRanks) {
  ChunkOptions options{
      .batch_size = 6, .chunk_length = 4, .last_batch = LastBatch::kFill, .endless = true, .shift = true};
  ChunkedGenerator alone(counting(50), options);
  options.batch_size = 2;
  for (int step = 0; step < 12; ++step) {
    const Position before = alone.position();
    const torch::Tensor whole = alone.next()->inputs;
    for (int64_t rank = 0; rank < 3; ++rank) {
      ChunkedGenerator resumed(counting(50), options, {.rank = rank, .world_size = 3});
      resumed.seek(before);
      EXPECT_TRUE(close(resumed.next()->inputs, whole.slice(0, rank, 6, 3), 0));
      EXPECT_EQ(resumed.position(), alone.position());
    }
  }
  EXPECT_GE(alone.position().epoch, 3);
}

TEST(Chunked, ShiftedChunksCoverEachFrameOnceAndMoveBetweenEpochs) {
  for (const int64_t frames : {5, 30}) {
    ChunkedGenerator generator(counting(frames),
                               {.batch_size = 99, .chunk_length = 8, .shuffle = false, .shift = true});
    std::set<std::vector<float>> masks;
    for (int64_t epoch = 0; epoch < 10; ++epoch) {
      generator.set_epoch(epoch);
      const Batch batch = *generator.next();
      EXPECT_TRUE(close(batch.inputs.squeeze(2).masked_select(batch.mask > 0), torch::arange(frames), 0));
      masks.insert(values_of(batch.mask));
    }
    EXPECT_GE(masks.size(), 3);
  }
}

TEST(Chunked, RefusesStreamsThatDisagree) {
  Sequences clips = golden_clips();
  GeneratorOptions options = mirrored_rank(0);
  options.mirror->input_left[0] = 4;
  EXPECT_THAT(error_of([&] { const ChunkedGenerator generator(clips, {}, options); }), HasSubstr("below 4"));
  std::swap(clips.targets[0], clips.targets[1]);
  EXPECT_THAT(error_of([&] { const ChunkedGenerator generator(clips, {}); }), HasSubstr("7 input frames but 2"));
}

TEST(Unchunked, MatchesTheReference) {
  for (const int64_t rank : {0, 1}) {
    const UnchunkedGenerator generator(golden_clips(), mirrored_rank(rank));
    ASSERT_EQ(generator.size(), 2);
    expect_golden({generator[0], generator[1]}, concat("whole", rank));
  }
}

TEST(Unchunked, EachClipCountsOnceAndKeepsItsCamera) {
  Sequences clips = golden_clips();
  clips.targets.clear();
  for (const int64_t ranks : {3, 5}) {
    int64_t frames = 0;
    for (int64_t rank = 0; rank < ranks; ++rank) {
      const UnchunkedGenerator generator(clips, {.rank = rank, .world_size = ranks});
      for (int64_t i = 0; i < generator.size(); ++i) {
        frames += generator[i].inputs.size(1);
        EXPECT_TRUE(close(generator[i].cameras[0], clips.cameras[i * ranks + rank], 0));
      }
    }
    EXPECT_EQ(frames, 22);
  }
}

}  // namespace
}  // namespace kinetok::test
