#pragma once

#include <torch/nn/modules/container/sequential.h>

#include "kinetok/nn/vector_quantization.h"

/// audio2photoreal's tokenizer, with its tensor names: causal convolutions over 8 frames around a residual quantizer.
namespace kinetok::nn {

class TemporalVertexEncoderImpl : public torch::nn::Module {
 public:
  TemporalVertexEncoderImpl(int64_t features, int64_t latent_dim);

  /// [B, T, features] or [B, T, features / 3, 3] to [B, T, latent_dim].
  torch::Tensor forward(const torch::Tensor& frames);

 private:
  int64_t features_;
  torch::nn::Sequential layers_;
};

TORCH_MODULE(TemporalVertexEncoder);

class TemporalVertexDecoderImpl : public torch::nn::Module {
 public:
  TemporalVertexDecoderImpl(int64_t features, int64_t latent_dim);

  /// [B, T, latent_dim] to [B, T, features].
  torch::Tensor forward(const torch::Tensor& latents);

 private:
  torch::nn::Sequential layers_;
};

TORCH_MODULE(TemporalVertexDecoder);

struct TemporalVertexOptions {
  int64_t features = 338;
  int64_t latent_dim = 128;
  int64_t levels = 4;
  /// Its `dim` may be left at 0 for `latent_dim`.
  CodebookOptions codebook{.codebook_size = 128};
  bool commit_all_levels = false;
};

struct CodecOutput {
  torch::Tensor frames;      ///< [B, T, features]
  torch::Tensor tokens;      ///< [B, T, levels]
  torch::Tensor commitment;  ///< a scalar
  torch::Tensor perplexity;  ///< [levels]
};

class TemporalVertexCodecImpl : public torch::nn::Module {
 public:
  explicit TemporalVertexCodecImpl(const TemporalVertexOptions& options);

  /// The tensors of `info` are [B, T].
  CodecOutput forward(const torch::Tensor& frames, const BatchInfo& info = {});
  /// [B, T, levels]. 0 levels means all.
  torch::Tensor encode(const torch::Tensor& frames, int64_t levels = 0);
  /// [B, T, levels] to [B, T, features], or [T, levels] to [T, features].
  torch::Tensor decode(const torch::Tensor& tokens);

 private:
  int64_t codebook_size_;
  TemporalVertexEncoder encoder_{nullptr};
  TemporalVertexDecoder decoder_{nullptr};
  ResidualVectorQuantization quantizer_{nullptr};
};

TORCH_MODULE(TemporalVertexCodec);

}  // namespace kinetok::nn
