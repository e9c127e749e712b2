#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "clips/corpus.h"
#include "train/lift_config.h"
#include "train/mask_config.h"

namespace kinetok::train {

/// A training run's settings. config.cpp has each key's meaning and range. Defaults are audio2photoreal's.
struct Config {
  std::string arch = "temporal_vertex";
  std::optional<int64_t> nb_joints;
  int64_t output_emb_width = 512;
  int64_t code_dim = 512;
  int64_t depth = 3;
  std::optional<int64_t> stride;
  int64_t hidden_width = 128;
  int64_t encoder_blocks = 0;
  int64_t decoder_blocks = 0;
  std::string init = "random";
  bool freeze_basis = false;
  std::string quantizer = "ema";
  std::vector<int64_t> code_width;
  std::vector<int64_t> fsq_levels{8, 6, 5};
  int64_t groups = 1;
  bool code_gains = false;

  std::string data_root;
  std::string val_root;
  std::string cache_dir;
  RigOptions rig;
  std::string data_format;
  std::optional<double> add_frame_cond;
  std::string key;
  std::string stats;
  std::string skeleton;
  bool skip_bad = false;

  int64_t max_seq_length = 600;
  int64_t batch_size = 64;
  int64_t grad_accum = 1;
  double grad_clip = 0;
  double lr = 2e-4;
  double weight_decay = 0;
  int64_t warm_up_iter = 1000;
  int64_t total_iter = 300'000;
  std::string lr_schedule = "steps";
  std::vector<int64_t> lr_scheduler{300'000};
  double gamma = 0.05;
  double commit = 0.02;
  bool commit_all_levels = false;
  std::string loss = "smooth_l1";
  double loss_vel = 0.1;
  double drift_weight = 0.2;
  double height_weight = 0.7;
  double lfq_entropy = 0.1;
  double level_dropout = 0;
  bool mirror = false;
  double mix = 0;
  int64_t fit_windows = 24'000;
  double codebook_decay = 0.99;
  double dead_code_ratio = 0.1;
  int64_t kmeans_iters = 10;
  int64_t kmeans_samples = 4;
  double ema_decay = 0.999;
  std::string ema_device = "model";
  int64_t seed = 123;
  std::string resume_pth;

  std::string out_dir;
  std::string device = "cpu";
  std::string precision = "fp32";
  int64_t threads = 0;
  double dist_timeout = 300;
  int64_t print_iter = 200;
  int64_t eval_iter = 1000;
  std::optional<int64_t> save_iter;
  std::string dataname;
  std::string dataset;

  MaskConfig mask;
  LiftConfig lift;

  int64_t last_step() const { return warm_up_iter + total_iter; }
  int64_t frame_step() const { return add_frame_cond == 1.0 ? 30 : 1; }
  /// For a step counted from 1.
  double learning_rate(int64_t step) const;
  CorpusOptions corpus_options() const;
};

/// Sets the keys of a flat object. Numbers and booleans may be written as text, and null means the default.
void set_keys(Config& config, const Json& values);

/// `--KEY VALUE`, `--KEY=VALUE`, `--LIST A B` and `--SWITCH` words as an object for `set_keys`.
Json parse_flags(const std::vector<std::string>& words);

/// A built-in preset's keys, or those of a file.
Json read_config(const std::string& preset_or_file);

Json to_json(const Config& config);
Json to_json(const Config& config, KeyKind kind);

/// Every key with its meaning, and the presets.
std::string keys_help();

}  // namespace kinetok::train
