#include "jobs/decode_files.h"

#include <cmath>
#include <limits>

#include "base/fail.h"
#include "formats/npy.h"

namespace kinetok {
namespace {

Tokens read_token_array(std::string_view bytes) {
  const Array<double> values = parse_npy(bytes).to_array<double>();
  Tokens tokens(values.shape());
  for (int64_t i = 0; i < tokens.size(); ++i) {
    const double value = values.data()[i];
    if (value != std::floor(value) || std::abs(value) > std::numeric_limits<int32_t>::max()) {
      fail("row ", i / tokens.row_size(), ": expected a token, which is a small whole number, found ", value);
    }
    tokens.data()[i] = static_cast<int32_t>(value);
  }
  return tokens;
}

}  // namespace

Parcel read_parcel(const Tokenizer& tokenizer, const fs::path& path) {
  const MappedFile file(path);
  if (extension_of(path) == ".npy") return unpack(tokenizer, read_token_array(file.bytes()));
  return {{tokenizer.accept(parse_ktk(file.bytes()))}};
}

Totals ClipWriter::write(Parcel& parcel, const fs::path& output) const {
  const std::string extension = extension_of(output);
  // An archive of poses is a format of its own, and any other holds a plain array.
  const bool as_array = extension == ".npy" || (extension == ".npz" && source_.extension != ".npz");
  if (normalized_ && !as_array) fail("normalised features can only be written as .npy");
  Totals totals;
  std::vector<float> stacked;
  Shape shape;
  for (size_t i = 0; i < parcel.clips.size(); ++i) {
    const Clip clip = restorer_.restore(parcel, i, as_array);
    totals.frames = clip.values.rows() * (parcel.clips[i].framing.container.batched ? clip.values.shape()[1] : 1);
    totals.token_shape = parcel.clips[i].tokens.shape();
    if (!parcel.batched) {
      write_clip(output, clip);
    } else if (!as_array) {
      write_clip(output.parent_path() / concat(output.stem(), "_", i, output.extension()), clip);
    } else {
      stacked.insert(stacked.end(), clip.values.values().begin(), clip.values.values().end());
      shape = clip.values.shape();
    }
  }
  if (stacked.empty()) return totals;
  shape.insert(shape.begin(), std::ssize(parcel.clips));
  write_clip(output, {.values = {shape, std::move(stacked)}, .container = {.key = source_.key}});
  return totals;
}

void decode_files(const Workers& workers, std::span<Job> jobs, const DecodeOptions& options) {
  constexpr int64_t kMemoryPerInputByte = 200;
  check_outputs(jobs);
  const ClipWriter writer(workers.tokenizer, options);
  for_each_group(jobs, kMemoryPerInputByte, [&](std::span<Job> group) {
    std::vector<Parcel> parcels(group.size());
    for_each_job(group, workers.threads,
                 [&](size_t i) { parcels[i] = read_parcel(workers.tokenizer, group[i].input.path); });
    decode_parcels(workers, parcels, options.normalized);
    for_each_job(group, writing_threads(workers.threads),
                 [&](size_t i) { group[i].totals = writer.write(parcels[i], group[i].output); });
  });
}

}  // namespace kinetok
