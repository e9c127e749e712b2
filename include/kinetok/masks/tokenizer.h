#pragma once

#include <torch/nn/modules/container/sequential.h>

#include <filesystem>
#include <vector>

#include "kinetok/export.h"
#include "kinetok/nn/vector_quantization.h"

namespace kinetok::masks {

/// The defaults are PaliGemma's.
struct MaskTokenizerOptions {
  /// Channels at 32, 16, 8 and 4 pixels a side.
  std::vector<int64_t> encoder_widths{16, 32, 64, 128};
  /// Channels at 4, 8, 16, 32 and 64 pixels a side. Empty for a model that only encodes.
  std::vector<int64_t> decoder_widths{128, 128, 64, 32, 16};
  int64_t encoder_block_width = 128;  ///< channels inside the residual blocks
  int64_t decoder_block_width = 128;
  nn::CodebookOptions codebook{.dim = 512, .codebook_size = 128};  ///< at most 128 codes
};

struct MaskOutput {
  torch::Tensor scores;      ///< [batch, 64, 64]; positive inside the mask
  torch::Tensor ids;         ///< [batch, 16], int64
  torch::Tensor commitment;  ///< a scalar
};

/// PaliGemma's VQ-VAE: 16 codes for a mask of 64 x 64 values from 0 to 1.
class KINETOK_EXPORT MaskTokenizerImpl : public torch::nn::Module {
 public:
  explicit MaskTokenizerImpl(const MaskTokenizerOptions& options = {});

  /// `masks` is [batch, 64, 64], and the tensors of `info` are [batch, 16]. In training, call `nn::update_codebooks`
  /// after the optimiser's step.
  MaskOutput forward(const torch::Tensor& masks, const nn::BatchInfo& info = {});
  torch::Tensor encode(const torch::Tensor& masks);  ///< `masks` [batch, 64, 64] to ids [batch, 16]
  torch::Tensor decode(const torch::Tensor& ids);    ///< `ids` [batch, 16] to scores [batch, 64, 64]

  const MaskTokenizerOptions& options() const { return options_; }

 private:
  torch::Tensor latents(const torch::Tensor& masks);
  torch::Tensor scores(const torch::Tensor& latents);

  MaskTokenizerOptions options_;
  torch::nn::Sequential encoder_{nullptr};
  nn::VectorQuantization quantizer_{nullptr};
  torch::nn::Sequential decoder_{nullptr};
};

TORCH_MODULE(MaskTokenizer);

/// Loads a tokenizer in eval mode. `source` is a file laid out like `vae-oid.npz`, a checkpoint or a run folder.
KINETOK_EXPORT MaskTokenizer load_mask_tokenizer(const std::filesystem::path& source);

}  // namespace kinetok::masks
