#pragma once

#include <torch/nn/module.h>
#include <torch/nn/pimpl.h>
#include <torch/types.h>

#include "kinetok/dist/group.h"

namespace kinetok::nn {

/// Optional facts about the vectors of a training batch. Each has the shape of the input without its last axis.
struct BatchInfo {
  /// 1 for real vectors and 0 for padding, which is left out of losses and statistics.
  torch::Tensor mask;
  /// A uniform draw in [0, 1) for each vector; the lowest are drawn for k-means and to replace dead codes. Numbers
  /// that belong to the sample, not the rank, make training independent of the number of ranks. Default: torch::rand.
  torch::Tensor lots;
};

struct Quantized {
  torch::Tensor values;  ///< the input's shape
  torch::Tensor ids;     ///< int64: without the last axis, or with the levels as the last axis
  torch::Tensor loss;    ///< the commitment loss, a scalar; zero outside training
};

struct CodebookOptions {
  int64_t dim = 0;
  int64_t codebook_size = 0;
  /// Otherwise codes start at random.
  bool kmeans_init = true;
  int64_t kmeans_iters = 10;
  /// k-means waits for this many vectors for each code, over as many steps as that takes.
  int64_t kmeans_samples = 1;
  double decay = 0.99;
  /// Of the Laplace smoothing.
  double epsilon = 1e-5;
  /// A code is replaced when its use falls below this share of an even one (vectors / codes). 0 turns that off.
  double dead_code_ratio = 0.1;
};

/// Ends a training step for every codebook in `model`: sums what their `forward` calls gathered over all ranks, then
/// initialises, moves and replaces codes. Call it after the optimiser's step, on every rank.
///
/// If `accept` (a boolean scalar) is false, or the statistics are not finite, they are dropped and nothing changes.
/// Once the codebooks are initialised, it reads nothing back from the device.
void update_codebooks(torch::nn::Module& model, dist::Group& group = dist::single_process(),
                      const torch::Tensor& accept = {});

/// Whether every codebook in `model` is initialised.
bool codebooks_ready(torch::nn::Module& model);

class CodebookBank;

/// Nearest-code quantization, with codes that follow the moving average of their vectors.
class EuclideanCodebookImpl : public torch::nn::Module {
 public:
  explicit EuclideanCodebookImpl(const CodebookOptions& options);

  /// In training it also gathers statistics for `update_codebooks`, and passes its input through until that has
  /// initialised it. Outside training an uninitialised codebook is an error, here and below.
  Quantized forward(const torch::Tensor& x, const BatchInfo& info = {});
  torch::Tensor encode(const torch::Tensor& x);
  torch::Tensor decode(const torch::Tensor& ids);

  bool initialized();
  /// [codebook_size, dim]
  const torch::Tensor& codes() const { return embed_; }

  void load(torch::serialize::InputArchive& archive) override;

 private:
  friend void update_codebooks(torch::nn::Module&, dist::Group&, const torch::Tensor&);
  friend class CodebookBank;
  friend class EmaWeights;

  void require_initialized();
  int64_t pool_size() const;
  void gather_for_kmeans(const torch::Tensor& vectors, const BatchInfo& info);
  void start_from_kmeans(dist::Group& group, const torch::Tensor& accept);

  CodebookOptions options_;
  torch::Tensor inited_;
  torch::Tensor cluster_size_;
  torch::Tensor embed_;
  torch::Tensor embed_avg_;

  torch::Tensor births_;  // [codes]: how often each has been placed anew
  std::shared_ptr<CodebookBank> bank_;
  int64_t level_ = 0;  // in the bank

  bool known_initialized_ = false;  // saves reading `inited_` from the device
  // Until it is initialised:
  torch::Tensor weight_seen_;  // since the last update
  torch::Tensor drawn_;        // [n, dim + 1]: vectors, then their priority; 0 marks an empty row
  torch::Tensor kmeans_pool_;  // the same, over steps
};

TORCH_MODULE(EuclideanCodebook);

}  // namespace kinetok::nn
