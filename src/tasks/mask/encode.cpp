#include "tasks/mask/encode.h"

#include <unistd.h>

#include <ostream>

#include "files/model_paths.h"
#include "files/output_guard.h"
#include "tasks/mask/batches.h"
#include "tasks/mask/weights.h"

namespace kinetok::masks {

void encode_masks(const MaskJob& job, const std::optional<RecordOptions>& records, std::ostream& out) {
  if (records) check_templates(*records);
  const MaskFiles files(job.inputs, job.read);
  const OutputGuard guard(job.force, {model_path(job.model), files.reads(job.output) ? job.output : fs::path()});
  guard.check(job.output);
  MaskTokenizer model = open_for(job, /*needs_decoder=*/false);
  std::optional<AtomicFile> file;
  if (!job.output.empty()) file.emplace(job.output);

  train::RunLog log(/*silent=*/false);
  int64_t count = 0;
  const auto work = [&](const std::vector<Sample>& samples) {
    const std::vector<std::string> strings = encode_samples(model, samples);
    std::string lines;
    std::vector<std::string> problems;
    for (size_t i = 0; i < samples.size(); ++i) {
      try {
        lines += records ? record_lines(samples[i], strings[i], *records) : strings[i] + "\n";
      } catch (const Error& error) {
        problems.emplace_back(error.what());
      }
    }
    return [&, text = std::move(lines), skipped = std::move(problems), read = std::ssize(samples)] {
      for (const std::string& problem : skipped) skip_or_fail(job, problem, log);
      count += read - std::ssize(skipped);
      if (file) file->write(text);
      if (!file && !(out << text)) fail("cannot write to standard output");
    };
  };
  scan_with_log(files, work, log, /*shows_bar=*/file || isatty(STDOUT_FILENO) == 0);
  if (count == 0) fail(job.inputs.front(), ": no mask is left to write");
  if (!file) return;
  guard.commit(*file);
  log.info(concat(job.output, ": ", count_text(count, "mask")));
}

}  // namespace kinetok::masks
