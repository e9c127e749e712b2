#include "feature_cache/shard_store.h"

#include "base/fail.h"
#include "base/hash.h"
#include "base/thread_pool.h"
#include "feature_cache/clip_stamp.h"

namespace kinetok {
namespace {

/// The clips are cut into so many pieces of work, or into more where a shard would hold too many.
constexpr int64_t kPieces = 128;
constexpr int64_t kMostClipsInAShard = 512;
constexpr const char* kLockExtension = ".lock";

std::vector<fs::path> files_in(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> paths;
  for (const std::string& name : visible_names(folder)) {
    if (name.ends_with(extension)) paths.push_back(folder / name);
  }
  return paths;
}

void remove_file(const fs::path& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
}

/// Null if the file is damaged, which removes it.
std::shared_ptr<const Shard> open_shard(const fs::path& path) {
  try {
    return std::make_shared<const Shard>(path);
  } catch (const Error&) {
    remove_file(path);
    return nullptr;
  }
}

}  // namespace

ShardStore::ShardStore(std::unique_ptr<CacheFolder> folder, const Corpus& corpus) : folder_(std::move(folder)) {
  ClipStamps stamps;
  for (int64_t index = 0; index < corpus.size(); ++index) {
    stamps_.push_back(stamps.of(fs::absolute(corpus.file(index).path), corpus.file(index).clip));
    places_[stamps_.back()] = {};
  }
  folder_->if_alone([&] { clear_stale_clips(); });
  for (const fs::path& path : files_in(folder_->path(), kShardExtension)) load(path);
}

/// A clip that this corpus leaves out is still good for another run, as long as its file has not changed. A shard that
/// has lost half of its clips is written anew with the rest.
void ShardStore::clear_stale_clips() const {
  for (const fs::path& path : files_in(folder(), kLockExtension)) remove_file(path);
  ClipStamps stamps;
  for (const fs::path& path : files_in(folder(), kShardExtension)) {
    const std::shared_ptr<const Shard> shard = open_shard(path);
    if (!shard) continue;
    std::vector<Shard::Entry> current = shard->entries();
    const size_t stale = std::erase_if(current, [&](const Shard::Entry& entry) {
      if (places_.contains(entry.stamp)) return false;
      const StoredClip clip = shard->clip(entry, /*with_moments=*/false);
      return stamps.of(clip.path, clip.name) != entry.stamp;
    });
    if (stale < current.size()) continue;
    ShardWriter writer(folder() / concat(hash_text(hash_bytes(path.filename().native())), kShardExtension));
    for (const Shard::Entry& entry : current) writer.add(shard->clip(entry, /*with_moments=*/true));
    writer.commit();
    remove_file(path);
  }
}

void ShardStore::load(const fs::path& path) {
  const std::shared_ptr<const Shard> shard = open_shard(path);
  if (!shard) return;
  shards_.push_back(shard);
  for (const Shard::Entry& entry : shard->entries()) {
    if (const auto place = places_.find(entry.stamp); place != places_.end()) place->second = {shard.get(), entry};
  }
}

/// Processes that miss the same clips come to the same name.
fs::path ShardStore::shard_path(const std::vector<int64_t>& indices) const {
  uint64_t hash = 0;
  for (const int64_t index : indices) hash = hash_bytes(bytes_of(std::span(&stamps_[index], 1)), hash);
  return folder() / concat(hash_text(hash), kShardExtension);
}

void ShardStore::write_shard(const std::vector<int64_t>& indices, const Corpus& corpus, ParsedClips& parsed) {
  ShardWriter writer(shard_path(indices));
  for (const int64_t index : indices) {
    ExaminedClip examined = examine_clip(corpus, index, parsed);
    if (!examined.report.problem.empty()) {
      const std::scoped_lock lock(mutex_);
      bad_[index] = std::move(examined.report);
      continue;
    }
    const FoundFile& file = corpus.file(index);
    StoredClip clip{.stamp = stamps_[index],
                    .path = fs::absolute(file.path),
                    .name = file.clip,
                    .report = std::move(examined.report),
                    .moments = Moments(corpus.representation.features->width())};
    for (const Array<float>& run : examined.runs) {
      clip.runs.push_back(run.values());
      clip.fingerprint = hash_bytes(bytes_of(run.values()), clip.fingerprint);
      clip.moments.add(run.values());
    }
    writer.add(clip);
  }
  writer.commit();
}

int64_t ShardStore::fill(const Corpus& corpus, ParsedClips& parsed, int threads, const ReadProgress& progress) {
  constexpr int kMostRounds = 8;
  const int64_t piece_size = std::clamp<int64_t>(corpus.size() / kPieces, 1, kMostClipsInAShard);
  ThreadPool pool(threads);
  int64_t total = 0;
  int64_t done = 0;
  // A later round is for the clips that another process found bad, whose reports this one lacks.
  for (int round = 0; round < kMostRounds; ++round) {
    std::vector<std::vector<int64_t>> pieces;
    for (int64_t index = 0; index < corpus.size(); ++index) {
      if (is_settled(index)) continue;
      if (pieces.empty() || pieces.back().front() / piece_size != index / piece_size) pieces.emplace_back();
      pieces.back().push_back(index);
      total += round == 0 ? 1 : 0;
    }
    if (pieces.empty()) return total;
    if (round == 0) progress(0, total);
    // Each thread takes the pieces that nobody has taken, and only then waits for the others.
    std::vector<char> finished(pieces.size());
    for (const bool waits : {false, true}) {
      pool.run(std::ssize(pieces), 1, [&](int64_t piece, int64_t /*end*/) {
        if (finished[piece] != 0) return;
        const fs::path path = shard_path(pieces[piece]);
        if (!fs::exists(path)) {
          const fs::path lock_path = fs::path(path).replace_extension(kLockExtension);
          FileLock lock(lock_path);
          if (!waits && !lock.try_acquire()) return;
          if (waits) lock.acquire();
          if (!fs::exists(path)) write_shard(pieces[piece], corpus, parsed);
          remove_file(lock_path);
        }
        finished[piece] = 1;
        const std::scoped_lock lock(mutex_);
        if (round == 0) progress(done += std::ssize(pieces[piece]), total);
      });
    }
    for (const std::vector<int64_t>& piece : pieces) load(shard_path(piece));
  }
  throw OutputError(concat(folder(), ": cannot read back the shards that were written there"));
}

ClipReport ShardStore::report(int64_t index) const {
  const auto bad = bad_.find(index);
  return bad != bad_.end() ? bad->second : clip(index, /*with_moments=*/false).report;
}

StoredClip ShardStore::clip(int64_t index, bool with_moments) const {
  const Place& place = places_.at(stamps_[index]);
  return place.shard->clip(place.entry, with_moments);
}

std::shared_ptr<const void> ShardStore::storage() const {
  return std::make_shared<std::pair<decltype(folder_), decltype(shards_)>>(folder_, shards_);
}

}  // namespace kinetok
