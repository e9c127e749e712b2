#pragma once

#include <torch/nn/module.h>
#include <torch/nn/pimpl.h>
#include <torch/types.h>

#include "kinetok/dist/group.h"
#include "kinetok/export.h"

namespace kinetok::nn {

/// Optional per-vector values of a training batch. Each tensor has the input's shape without the last axis.
struct KINETOK_EXPORT BatchInfo {
  /// 1 for real vectors and 0 for padding, which is left out of losses and statistics.
  torch::Tensor mask;
  /// Uniform random numbers in [0, 1); the vectors with the lowest are sampled for k-means and to replace dead codes.
  /// Numbers seeded by the sample make training independent of the number of ranks. Default: torch::rand.
  torch::Tensor lots;
};

struct Quantized {
  torch::Tensor values;  ///< the input's shape
  torch::Tensor ids;     ///< int64, the input's shape without its last axis; residual quantizers append [levels]
  torch::Tensor loss;    ///< the commitment loss, a scalar; zero outside training
};

struct CodebookOptions {
  int64_t dim = 0;            ///< values per code
  int64_t codebook_size = 0;  ///< number of codes
  bool kmeans_init = true;    ///< if false, codes start at random
  int64_t kmeans_iters = 10;
  int64_t kmeans_samples = 1;  ///< k-means waits for this many vectors per code, over as many steps as needed
  double decay = 0.99;         ///< of the codes' moving averages
  double epsilon = 1e-5;       ///< for Laplace smoothing of the codes' counts
  /// A code is replaced when its use falls below this fraction of uniform use (vectors / codes). 0 never replaces.
  double dead_code_ratio = 0.1;
};

/// Ends a training step for every codebook in `model`: sums the statistics from `forward` over the ranks of `group`,
/// then initialises, moves and replaces codes. Call it after the optimiser's step, on every rank. If `accept` (a
/// boolean scalar) is false or the statistics are not finite, the statistics are dropped and nothing changes. Once the
/// codebooks are initialised, the call reads nothing back from the device.
KINETOK_EXPORT void update_codebooks(torch::nn::Module& model, dist::Group& group = dist::single_process(),
                                     const torch::Tensor& accept = {});

/// Whether every codebook in `model` is initialised.
KINETOK_EXPORT bool codebooks_ready(torch::nn::Module& model);

class CodebookBank;

/// Nearest-code quantization, with codes that follow the moving average of their vectors.
class KINETOK_EXPORT EuclideanCodebookImpl : public torch::nn::Module {
 public:
  explicit EuclideanCodebookImpl(const CodebookOptions& options);

  /// `x` is [..., dim], and `ids` and the tensors of `info` are [...]. In training, `forward` gathers statistics for
  /// `update_codebooks`, and returns `x` unchanged until the codebook is initialised. Any other use of an uninitialised
  /// codebook throws.
  Quantized forward(const torch::Tensor& x, const BatchInfo& info = {});
  torch::Tensor encode(const torch::Tensor& x);
  torch::Tensor decode(const torch::Tensor& ids);

  bool initialized();
  const torch::Tensor& codes() const { return embed_; }  ///< [codebook_size, dim]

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

  torch::Tensor reset_counts_;  // [codes]: how often each code has been initialised or replaced
  std::shared_ptr<CodebookBank> bank_;
  int64_t level_ = 0;  // this codebook's index in `bank_`

  bool known_initialized_ = false;  // saves reading `inited_` from the device
  // Used only until the codebook is initialised:
  torch::Tensor step_weight_;  // total weight of the vectors since the last update
  torch::Tensor drawn_;        // [n, dim + 1]: this step's sampled vectors, then their priority; 0 marks an empty row
  torch::Tensor kmeans_pool_;  // like `drawn_`, accumulated over ranks and steps
};

TORCH_MODULE(EuclideanCodebook);

}  // namespace kinetok::nn
