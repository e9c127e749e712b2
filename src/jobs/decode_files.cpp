#include "jobs/decode_files.h"

#include "base/fail.h"
#include "conversion/convert.h"
#include "features/robot_features.h"
#include "jobs/glb_sink.h"
#include "jobs/token_reader.h"

namespace kinetok {
namespace {

fs::path numbered(const fs::path& output, int64_t item) {
  return output.parent_path() / concat(output.stem(), "_", item, output.extension());
}

/// Restores decoded clips and writes them. It keeps references to its arguments.
class ClipWriter {
 public:
  ClipWriter(const Tokenizer& tokenizer, const DecodeOptions& options, std::span<const Job> jobs,
             const OutputGuard& guard)
      : tokenizer_(tokenizer),
        restorer_(tokenizer, options),
        source_(tokenizer.representation.source),
        options_(options),
        guard_(guard),
        glb_(jobs, restorer_.rig_path(), guard) {}

  /// Checks and returns the files that `write` will make. `batch_size` is 0 for the tokens of one clip.
  std::vector<fs::path> check_outputs(const fs::path& output, int64_t batch_size) const;
  /// Fills in the job's warnings and what was written.
  void write(DecodeBatch& batch, Job& job);
  GlbSink& glb() { return glb_; }

 private:
  bool writes_arrays(const fs::path& output) const;
  void write_stacked(DecodeBatch& batch, Job& job) const;
  Written written_for(const fs::path& output, const Clip& clip, const DecodeBatch& batch, size_t item) const;

  const Tokenizer& tokenizer_;
  Restorer restorer_;
  const ClipSource& source_;
  const DecodeOptions& options_;
  const OutputGuard& guard_;
  GlbSink glb_;
};

Written ClipWriter::written_for(const fs::path& output, const Clip& clip, const DecodeBatch& batch, size_t item) const {
  const Encoded& encoded = batch.clips[item];
  const bool has_tokens = encoded.tokens.size() > 0;
  return {.path = output,
          .frames = clip.values.rows() * (encoded.metadata.container.batched ? clip.values.shape()[1] : 1),
          .steps = has_tokens ? encoded.tokens.rows() : 0,
          .levels = has_tokens ? encoded.tokens.row_size() : 0,
          .model_hash = (batch.other_model ? *batch.other_model : tokenizer_).model.info().hash};
}

/// A `.npz` file holds SMPL poses for a body's motion, as `convert` writes it, and a plain array for any other.
bool ClipWriter::writes_arrays(const fs::path& output) const {
  const bool is_body = source_.extension == ".bvh" || source_.extension == ".npz" || !restorer_.rig_path().empty() ||
                       (source_.converts && source_.key.empty());
  return extension_of(output) == ".npy" || (extension_of(output) == ".npz" && (options_.normalized || !is_body));
}

std::vector<fs::path> ClipWriter::check_outputs(const fs::path& output, int64_t batch_size) const {
  std::vector<fs::path> outputs(writes_arrays(output) || GlbSink::writes(output) ? 0 : batch_size);
  for (int64_t item = 0; item < std::ssize(outputs); ++item) outputs[item] = numbered(output, item);
  if (outputs.empty()) outputs.push_back(output);
  for (const fs::path& each : outputs) check_clip_output(guard_, each);
  return outputs;
}

void ClipWriter::write(DecodeBatch& batch, Job& job) {
  const bool as_glb = GlbSink::writes(job.output);
  std::vector<Clip> animations;
  // HumanML3D's features that were encoded from an archive go back into one.
  const bool as_array = writes_arrays(job.output) ||
                        (extension_of(job.output) == ".npz" && source_.converts && restorer_.rig_path().empty() &&
                         batch.clips.front().metadata.container.extension == ".npz");
  if (options_.normalized && !as_array) fail("normalised features can only be written as .npy");
  if (batch.batched && as_array) write_stacked(batch, job);
  for (int64_t item = 0; item < std::ssize(batch.clips) && !(batch.batched && as_array); ++item) {
    Clip clip = restorer_.restore(batch, item, as_array);
    const bool needs_skeleton = find_format(extension_of(job.output)) != nullptr &&
                                find_format(extension_of(job.output))->family == ClipFamily::kSkeletal;
    if (needs_skeleton && tokenizer_.representation.robot() != nullptr)
      clip = on_skeleton(tokenizer_.pose_layout(), clip);
    if (needs_skeleton && (clip.is<AxisAnglePoses>() || holds_humanml(clip))) {
      clip = convert_clip(std::move(clip), extension_of(job.output), {});
      if (item == 0) batch.warnings.insert(batch.warnings.end(), clip.warnings.begin(), clip.warnings.end());
    }
    if (extension_of(job.output) == ".npz" && !as_array && !clip.is<AxisAnglePoses>())
      clip = convert_clip(std::move(clip), ".npz", {});
    const fs::path output = batch.batched && !as_glb ? numbered(job.output, item) : job.output;
    if (!as_glb) write_clip_output(guard_, output, clip);
    job.written.push_back(written_for(output, clip, batch, item));
    if (as_glb) animations.push_back(std::move(clip));
  }
  if (as_glb) {
    std::vector<Written> written = std::exchange(job.written, {});  // until it is
    glb_.put(job, std::move(animations), batch.warnings);
    job.written = std::move(written);
  }
  job.warnings = batch.warnings;
}

void ClipWriter::write_stacked(DecodeBatch& batch, Job& job) const {
  std::vector<Clip> clips(batch.clips.size());
  for (size_t item = 0; item < clips.size(); ++item) clips[item] = restorer_.restore(batch, item, /*as_array=*/true);
  const auto [shortest, longest] =
      std::ranges::minmax_element(clips, {}, [](const Clip& clip) { return clip.values.rows(); });
  Shape shape = longest->values.shape();
  shape.insert(shape.begin(), std::ssize(clips));
  Clip stacked{.values = Array<float>(shape), .container = {.key = source_.key}};
  for (int64_t item = 0; item < shape[0]; ++item)
    std::ranges::copy(clips[item].values.values(), stacked.values.row(item).begin());
  if (shortest->values.rows() != shape[1])
    batch.warnings.push_back(
        {Warning::Kind::kTokens, "its clips differ in length, and the shorter ones end in frames of zeros"});
  write_clip_output(guard_, job.output, stacked);
  job.written.push_back(written_for(job.output, *longest, batch, longest - clips.begin()));
}

std::vector<fs::path> files_that_decoding_reads(const Tokenizer& tokenizer, const DecodeOptions& options) {
  return {tokenizer.source, tokenizer.options.stats, options.skeleton, options.rig, options.joint_map};
}

}  // namespace

void decode_files(const Workers& workers, std::span<Job> jobs, const DecodeOptions& options, const fs::path& folder) {
  constexpr int64_t kMemoryPerInputByte = 200;
  TokenReader reader(workers.tokenizer, options);
  // A lossy copy must not replace its original, even one that `convert` wrote.
  std::vector<fs::path> inputs = input_paths(jobs, files_that_decoding_reads(workers.tokenizer, options));
  for (const Job& job : jobs) {
    if (std::error_code ignored; fs::exists(written_path(job.output), ignored))
      inputs.push_back(reader.source_clip(job.input.path));
  }
  const OutputGuard guard(options.force, inputs);
  ClipWriter writer(workers.tokenizer, options, jobs, guard);
  check_outputs(writer.glb().shared() ? jobs.first(1) : jobs,
                [&](const Job& job) { return writer.check_outputs(job.output, reader.batch_size(job.input.path)); });
  const ManifestWriter manifest(workers.tokenizer, ManifestWriter::Command::kDecode, jobs, folder, options.force);
  for_each_group(jobs, kMemoryPerInputByte, [&](std::span<Job> group) {
    std::vector<DecodeBatch> batches(group.size());
    for_each_job(group, workers.threads, [&](size_t i) { batches[i] = reader.read(group[i].input.path); });
    decode_batches(workers, batches, options.normalized);
    for_each_job(group, jobs.size() > 1 ? writing_threads(workers.threads) : 1, [&](size_t i) {
      writer.write(batches[i], group[i]);
      manifest.add(group[i]);
    });
  });
  writer.glb().finish();
  manifest.finish();
}

std::vector<Warning> decode_to_file(const Workers& workers, const Tokens& tokens, const fs::path& output,
                                    const DecodeOptions& options) {
  const OutputGuard guard(options.force, files_that_decoding_reads(workers.tokenizer, options));
  Job job{.output = output};
  ClipWriter writer(workers.tokenizer, options, {&job, 1}, guard);
  DecodeBatch batch = unpack(workers.tokenizer, tokens, options);
  writer.check_outputs(output, batch.batched ? std::ssize(batch.clips) : 0);
  decode_batches(workers, {&batch, 1}, options.normalized);
  writer.write(batch, job);
  return job.warnings;
}

}  // namespace kinetok
