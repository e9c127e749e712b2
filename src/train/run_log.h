#pragma once

#include <memory>
#include <string>

#include "base/logger.h"
#include "files/file.h"

namespace kinetok::train {

/// Messages on standard error and in `run.log`, and a progress bar on a terminal.
class RunLog {
 public:
  /// A silent log is for the ranks other than 0.
  explicit RunLog(bool silent, bool quiet = false);
  RunLog(const RunLog&) = delete;
  RunLog& operator=(const RunLog&) = delete;
  ~RunLog();

  /// Also appends to `file` from now on, starting with the messages logged so far.
  void attach(const fs::path& file);
  void info(const std::string& message);
  void warn(const std::string& message);
  /// Logs only to the file, since the program itself prints a fatal error.
  void error(const std::string& message);
  Logger logger();

  /// Starts the clock for a piece of work, of which `done` units are behind.
  void start_progress(int64_t done);
  void progress(int64_t done, int64_t total);
  /// For reading clips, where a `done` of 0 starts the clock. With no terminal, it logs a line every 30 s.
  void reading_progress(int64_t done, int64_t total);
  std::string time_left() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kinetok::train
