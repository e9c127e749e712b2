#include "jobs/decode_files.h"

#include <cmath>
#include <limits>

#include "base/fail.h"
#include "clips/conversion/convert.h"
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

/// 0 if it is no batch, or cannot be read; whoever decodes it says why.
int64_t batch_items(const fs::path& path, bool flat) {
  try {
    const Shape shape = extension_of(path) == ".npy" ? parse_npy(MappedFile(path).bytes()).shape : Shape();
    return shape.size() == (flat ? 2 : 3) && element_count(shape) > 0 ? shape[0] : 0;
  } catch (const Error&) {
    return 0;
  }
}

fs::path numbered(const fs::path& output, int64_t item) {
  return output.parent_path() / concat(output.stem(), "_", item, output.extension());
}

Written written_for(const fs::path& output, const Clip& clip, const Encoded& encoded) {
  const Tokens& tokens = encoded.tokens;
  const bool has_tokens = tokens.size() > 0;
  return {output, clip.values.rows() * (encoded.framing.container.batched ? clip.values.shape()[1] : 1),
          has_tokens ? tokens.rows() : 0, has_tokens ? tokens.row_size() : 0};
}

}  // namespace

Parcel read_parcel(const Tokenizer& tokenizer, const fs::path& path, const DecodeOptions& options) {
  const MappedFile file(path);
  if (extension_of(path) == ".npy") return unpack(tokenizer, read_token_array(file.bytes()), options);
  Parcel parcel{{tokenizer.accept(parse_ktk(file.bytes()))}};
  if (options.flat || options.levels > 0)
    parcel.warnings.push_back(
        {Warning::Kind::kTokens, "--flat and --levels are for .npy files, and have no effect on it"});
  return parcel;
}

ClipWriter::ClipWriter(const Tokenizer& tokenizer, const DecodeOptions& options, std::span<const Job> jobs)
    : restorer_(tokenizer, options),
      source_(tokenizer.representation.source),
      options_(options),
      guard_(guard_for(tokenizer, jobs, options.force)),
      glb_(jobs, restorer_.rig_path()) {
  guard_.protect(std::array{options.skeleton, options.rig});
  // A manifest may have a line for every clip of a data set, and matters only if a file could be replaced.
  const auto may_replace = [&](const Job& job) {
    std::error_code ignored;
    return fs::exists(written_path(job.output), ignored) || batch_items(job.input.path, options.flat) > 0;
  };
  if (std::ranges::none_of(jobs, may_replace)) return;
  for (const Job& job : jobs) {
    if (!job.input.path.empty()) guard_.note_sources(resolved(job.input.path).parent_path());
  }
}

/// An archive of poses is a format of its own, and any other holds a plain array.
bool ClipWriter::writes_arrays(const fs::path& output) const {
  return extension_of(output) == ".npy" || (extension_of(output) == ".npz" && source_.extension != ".npz");
}

std::vector<fs::path> ClipWriter::outputs_of(const Job& job) const {
  std::vector<fs::path> outputs(
      writes_arrays(job.output) || extension_of(job.output) == ".glb" ? 0 : batch_items(job.input.path, options_.flat));
  for (int64_t item = 0; item < std::ssize(outputs); ++item) outputs[item] = numbered(job.output, item);
  if (outputs.empty()) outputs.push_back(job.output);
  for (const fs::path& output : outputs) guard_.check(output);
  return outputs;
}

void ClipWriter::write(Parcel& parcel, Job& job) {
  const bool as_glb = extension_of(job.output) == ".glb";
  std::vector<Clip> animations;
  const bool as_array = writes_arrays(job.output);
  if (options_.normalized && !as_array) fail("normalised features can only be written as .npy");
  if (parcel.batched && as_array) write_stacked(parcel, job);
  for (int64_t item = 0; item < std::ssize(parcel.clips) && !(parcel.batched && as_array); ++item) {
    Clip clip = restorer_.restore(parcel, item, as_array);
    const bool needs_skeleton = find_format(extension_of(job.output)) != nullptr &&
                                find_format(extension_of(job.output))->family == ClipFamily::kSkeletal;
    if (needs_skeleton && (clip.is<AxisAnglePoses>() || holds_humanml(clip))) {
      clip = convert_clip(std::move(clip), extension_of(job.output), {});
      if (item == 0) parcel.warnings.insert(parcel.warnings.end(), clip.warnings.begin(), clip.warnings.end());
    }
    if (extension_of(job.output) == ".npz" && !as_array && clip.is<Skeleton>())
      clip = convert_clip(std::move(clip), ".npz", {});
    const fs::path output = parcel.batched && !as_glb ? numbered(job.output, item) : job.output;
    guard_.check_for_clip(output, job.input.path, clip);
    if (!as_glb) write_clip(output, clip);
    job.written.push_back(written_for(output, clip, parcel.clips[item]));
    if (as_glb) animations.push_back(std::move(clip));
  }
  if (as_glb) {
    std::vector<Written> written = std::exchange(job.written, {});  // until it is
    glb_.put(job, std::move(animations), parcel.warnings);
    job.written = std::move(written);
  }
  job.warnings = parcel.warnings;
}

void ClipWriter::write_stacked(Parcel& parcel, Job& job) const {
  std::vector<Clip> clips(parcel.clips.size());
  for (size_t item = 0; item < clips.size(); ++item) clips[item] = restorer_.restore(parcel, item, /*as_array=*/true);
  const auto [shortest, longest] =
      std::ranges::minmax_element(clips, {}, [](const Clip& clip) { return clip.values.rows(); });
  Shape shape = longest->values.shape();
  shape.insert(shape.begin(), std::ssize(clips));
  Clip stacked{.values = Array<float>(shape), .container = {.key = source_.key}};
  for (int64_t item = 0; item < shape[0]; ++item)
    std::ranges::copy(clips[item].values.values(), stacked.values.row(item).begin());
  if (shortest->values.rows() != shape[1])
    parcel.warnings.push_back(
        {Warning::Kind::kTokens, "its clips differ in length, and the shorter ones end in frames of zeros"});
  guard_.check_for_clip(job.output, job.input.path, stacked);
  write_clip(job.output, stacked);
  job.written.push_back(written_for(job.output, *longest, parcel.clips[longest - clips.begin()]));
}

void decode_files(const Workers& workers, std::span<Job> jobs, const DecodeOptions& options) {
  constexpr int64_t kMemoryPerInputByte = 200;
  ClipWriter writer(workers.tokenizer, options, jobs);
  check_outputs(writer.glb().shared() ? jobs.first(1) : jobs, [&](const Job& job) { return writer.outputs_of(job); });
  for_each_group(jobs, kMemoryPerInputByte, [&](std::span<Job> group) {
    std::vector<Parcel> parcels(group.size());
    for_each_job(group, workers.threads,
                 [&](size_t i) { parcels[i] = read_parcel(workers.tokenizer, group[i].input.path, options); });
    decode_parcels(workers, parcels, options.normalized);
    for_each_job(group, jobs.size() > 1 ? writing_threads(workers.threads) : 1,
                 [&](size_t i) { writer.write(parcels[i], group[i]); });
  });
  writer.glb().finish();
}

}  // namespace kinetok
