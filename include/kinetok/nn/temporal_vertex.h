#pragma once

#include <torch/nn/modules/container/sequential.h>

#include "kinetok/export.h"
#include "kinetok/nn/vector_quantization.h"

/// audio2photoreal's tokenizer, with its tensor names: causal convolutions over 8 frames around a residual quantizer.
namespace kinetok::nn {

class KINETOK_EXPORT TemporalVertexEncoderImpl : public torch::nn::Module {
 public:
  /// `features` is the number of values per frame, and `latent_dim` per latent.
  TemporalVertexEncoderImpl(int64_t features, int64_t latent_dim);

  /// `frames` [B, T, features] or [B, T, features / 3, 3] to latents [B, T, latent_dim].
  torch::Tensor forward(const torch::Tensor& frames);

 private:
  int64_t features_;
  torch::nn::Sequential layers_;
};

TORCH_MODULE(TemporalVertexEncoder);

class KINETOK_EXPORT TemporalVertexDecoderImpl : public torch::nn::Module {
 public:
  /// `features` is the number of values per frame, and `latent_dim` per latent.
  TemporalVertexDecoderImpl(int64_t features, int64_t latent_dim);

  /// `latents` [B, T, latent_dim] to frames [B, T, features].
  torch::Tensor forward(const torch::Tensor& latents);

 private:
  torch::nn::Sequential layers_;
};

TORCH_MODULE(TemporalVertexDecoder);

struct TemporalVertexOptions {
  int64_t features = 338;
  int64_t latent_dim = 128;
  int64_t levels = 4;
  CodebookOptions codebook{.codebook_size = 128};  ///< a `dim` of 0 means `latent_dim`
  bool commit_all_levels = false;                  ///< as in `ResidualVectorQuantizationOptions`
};

struct CodecOutput {
  torch::Tensor frames;      ///< [B, T, features]
  torch::Tensor tokens;      ///< [B, T, levels]
  torch::Tensor commitment;  ///< a scalar
  torch::Tensor perplexity;  ///< [levels]
};

class KINETOK_EXPORT TemporalVertexCodecImpl : public torch::nn::Module {
 public:
  explicit TemporalVertexCodecImpl(const TemporalVertexOptions& options);

  /// Encodes and decodes `frames`, shaped as for `TemporalVertexEncoder`. The tensors of `info` are [B, T].
  CodecOutput forward(const torch::Tensor& frames, const BatchInfo& info = {});
  /// `frames` to the tokens [B, T, levels] of the first `levels` levels; 0 means all.
  torch::Tensor encode(const torch::Tensor& frames, int64_t levels = 0);
  /// `tokens` [B, T, levels] to frames [B, T, features], or [T, levels] to [T, features].
  torch::Tensor decode(const torch::Tensor& tokens);

 private:
  int64_t codebook_size_;
  TemporalVertexEncoder encoder_{nullptr};
  TemporalVertexDecoder decoder_{nullptr};
  ResidualVectorQuantization quantizer_{nullptr};
};

TORCH_MODULE(TemporalVertexCodec);

}  // namespace kinetok::nn
