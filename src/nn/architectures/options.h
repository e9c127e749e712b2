#pragma once

#include "base/limits.h"
#include "config/keys.h"

/// The keys that more than one network reads.
namespace kinetok::nn {

constexpr double kMostChannels = 16384;

struct LatentOptions {
  static constexpr const char* kTopic = "The model";

  int64_t width = 512;

  void declare(KeyList& list) {
    list.kind = KeyKind::kModel;
    list.add("output_emb_width", width, "latent width", {1, kMostChannels});
  }
};

struct CodeOptions {
  static constexpr const char* kTopic = "The quantizer";

  int64_t codes = 512;
  double commit = 0.02;

  void declare(KeyList& list) {
    list.kind = KeyKind::kModel;
    list.add("code_dim", codes, "codes in each level", {1, limits::kCodes});
    list.kind = KeyKind::kTraining;
    list.add("commit", commit, "weight of the commitment loss");
  }
};

/// For codes that follow moving averages.
struct AveragingOptions {
  static constexpr const char* kTopic = "The quantizer";

  double decay = 0.99;
  double dead_code_ratio = 0.1;
  int64_t kmeans_iters = 10;
  int64_t kmeans_samples = 4;

  void declare(KeyList& list) {
    list.kind = KeyKind::kTraining;
    list.add("codebook_decay", decay, "ema: the decay of the codebooks' moving averages", {0, 1});
    list.add("dead_code_ratio", dead_code_ratio, "ema: replace a code below this share of even use; 0 for never",
             {0, 1});
    list.add("kmeans_iters", kmeans_iters, "ema: rounds of k-means at the start", {0, 1e4});
    list.add("kmeans_samples", kmeans_samples, "ema: vectors for each code that k-means gathers", {1, 1024});
  }
};

/// Residual vector quantization (RVQ).
struct QuantizerOptions {
  static constexpr const char* kTopic = "The quantizer";

  std::vector<std::string> choices;  // of `type`
  std::string type = "ema";
  int64_t depth = 3;
  std::vector<int64_t> code_width;
  int64_t groups = 1;
  bool code_gains = false;
  double level_dropout = 0;
  bool commit_all_levels = false;

  void declare(KeyList& list) {
    list.kind = KeyKind::kModel;
    list.add("quantizer", type, "how a level chooses its code: " + join(choices, ", "), {.choices = choices});
    list.add("depth", depth, "residual levels (RVQ)", {1, limits::kLevels});
    list.add("code_width", code_width, "latent values that each level takes, the last repeating; by default all",
             {1, kMostChannels});
    list.add("groups", groups, "latent groups, each with depth levels of its own (product quantization)",
             {1, limits::kLevels});
    list.add("code_gains", code_gains, "each code also scales the later levels (adaptive gain)");
    list.kind = KeyKind::kTraining;
    list.add("level_dropout", level_dropout, "share of windows that train with fewer levels", {0, 1});
    list.add("commit_all_levels", commit_all_levels,
             "every level's commitment trains the encoder, not just the first's");
  }
};

}  // namespace kinetok::nn
