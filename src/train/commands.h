#pragma once

#include <memory>
#include <string>

#include "codec/engine.h"
#include "train/config.h"

/// What the program calls. Nothing here needs LibTorch's headers.
namespace kinetok::train {

/// Later sources win: the run's own `args.json` when resuming; then `config_name`, or without either the preset that
/// suits the data; then `flags`.
Config resolve_config(const std::string& config_name, const Json& flags, bool resume);

/// Runs this process's rank of a training run. Returns a line on the outcome; empty except on rank 0.
std::string run_training(Config config, bool resume);

/// Makes clips, trains on them and round-trips an unseen one, all in `folder`. Returns the report.
std::string run_demo(const fs::path& folder, const Json& flags);

/// Times one of the shapes `pose`, `mesh` and `wide` on random data.
Json run_bench(const std::string& shape, const Json& flags);

/// Runs a model's operations with LibTorch, on padded batches of clips.
std::unique_ptr<Engine> make_torch_engine(const Model& model, const std::string& device);

}  // namespace kinetok::train
