#pragma once

#include "jobs/batch.h"

/// Which files a command reads, and what it names their outputs.
namespace kinetok {

struct Request {
  std::vector<fs::path> inputs;  // files or folders
  fs::path output;               // one file, or a folder
  std::string format;            // the outputs' extension without its dot; empty for the usual one
  Notes notes;
};

/// Jobs whose outputs are the request's own, or mirror the inputs under it.
struct Plan {
  std::vector<Job> jobs;
  bool mirrored = true;
};

Plan plan_encoding(const ClipSource& source, const Request& request, bool normalized);
Plan plan_decoding(const ClipSource& source, const Request& request, bool normalized);

}  // namespace kinetok
