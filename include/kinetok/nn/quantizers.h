#pragma once

#include <vector>

#include "kinetok/export.h"
#include "kinetok/nn/codebook.h"

namespace kinetok::nn {

/// Maps vectors of `dim` values to ids below `size`. Ids are found in float32, whatever the input's type or autocast.
class KINETOK_EXPORT QuantizerImpl : public torch::nn::Module {
 public:
  int64_t dim() const { return dim_; }
  int64_t size() const { return size_; }

  /// `x` is [..., dim]; `ids` and the tensors of `info` are [...]. Training uses the straight-through estimator.
  virtual Quantized forward(const torch::Tensor& x, const BatchInfo& info) = 0;
  virtual torch::Tensor encode(const torch::Tensor& x) = 0;
  virtual torch::Tensor decode(const torch::Tensor& ids) = 0;
  /// Fits the learned codes, if there are any, to `vectors` [N, dim], which should be in random order.
  virtual void fit(const torch::Tensor& /*vectors*/) {}

  /// Image latents `z` [B, dim, H, W] or video latents [B, dim, T, H, W] to int32 `ids` without axis 1, and back.
  torch::Tensor quantize(const torch::Tensor& z) { return encode(z.movedim(1, -1)).to(torch::kInt); }
  torch::Tensor dequantize(const torch::Tensor& ids) { return decode(ids).movedim(-1, 1); }

 protected:
  QuantizerImpl(int64_t dim, int64_t size);
  /// `x` as float32. Throws unless its last axis is `dim`.
  torch::Tensor checked(const torch::Tensor& x) const;

 private:
  int64_t dim_;
  int64_t size_;
};

/// Chooses the nearest code of a `EuclideanCodebook`, with a commitment loss. The codes are random until `fit`.
class KINETOK_EXPORT EmaQuantizerImpl : public QuantizerImpl {
 public:
  explicit EmaQuantizerImpl(CodebookOptions options);

  Quantized forward(const torch::Tensor& x, const BatchInfo& info) override;
  torch::Tensor encode(const torch::Tensor& x) override { return codebook_->encode(x); }
  torch::Tensor decode(const torch::Tensor& ids) override { return codebook_->decode(ids); }
  void fit(const torch::Tensor& vectors) override;

 private:
  friend class ResidualStackImpl;

  int64_t kmeans_iters_;
  EuclideanCodebook codebook_{nullptr};
};

TORCH_MODULE(EmaQuantizer);

/// Chooses, of `size` codes of `dim` values, the one with the largest dot product. The loss moves the codes and the
/// input towards each other. With `cosine`, codes are normalised to unit length.
class KINETOK_EXPORT DotProductQuantizerImpl : public QuantizerImpl {
 public:
  DotProductQuantizerImpl(int64_t size, int64_t dim, bool cosine = false);

  Quantized forward(const torch::Tensor& x, const BatchInfo& info) override;
  torch::Tensor encode(const torch::Tensor& x) override;
  torch::Tensor decode(const torch::Tensor& ids) override { return torch::embedding(codes(), ids); }
  void fit(const torch::Tensor& vectors) override;

 private:
  torch::Tensor codes() const;

  bool cosine_;
  torch::Tensor weight_;
};

TORCH_MODULE(DotProductQuantizer);

/// Lookup-free quantization (LFQ): the id is the signs of `dim` values, the first as the highest bit. The loss is
/// commitment + `entropy_weight` * (entropy of each vector's bits - entropy of the batch's bits).
class KINETOK_EXPORT LookupFreeQuantizerImpl : public QuantizerImpl {
 public:
  explicit LookupFreeQuantizerImpl(int64_t dim, double entropy_weight = 0.1);

  Quantized forward(const torch::Tensor& x, const BatchInfo& info) override;
  torch::Tensor encode(const torch::Tensor& x) override;
  torch::Tensor decode(const torch::Tensor& ids) override;

 private:
  torch::Tensor bit_weights(const torch::Tensor& like) const;

  double entropy_weight_;
};

TORCH_MODULE(LookupFreeQuantizer);

/// Finite scalar quantization (FSQ): value i is bounded by tanh and rounded to one of `levels[i]` values; value 0 is
/// the id's lowest digit. Because of the bound, `encode` is not the inverse of `decode`; `ids_of_codes` is.
class KINETOK_EXPORT FiniteScalarQuantizerImpl : public QuantizerImpl {
 public:
  explicit FiniteScalarQuantizerImpl(const std::vector<int64_t>& levels = {8, 8, 8, 5, 5, 5});

  Quantized forward(const torch::Tensor& x, const BatchInfo& info) override;
  torch::Tensor encode(const torch::Tensor& x) override { return ids_of_steps(bound(x).round()); }
  torch::Tensor decode(const torch::Tensor& ids) override;
  torch::Tensor ids_of_codes(const torch::Tensor& codes);  ///< `codes` [..., dim] to ids [...]
  /// The inputs at which value `index` of a vector passes from each level to the next.
  std::vector<float> thresholds(int64_t index) const;

 private:
  torch::Tensor bound(const torch::Tensor& x);
  torch::Tensor ids_of_steps(const torch::Tensor& steps);
  torch::Tensor constants(const torch::Tensor& like, int64_t row);

  torch::Tensor constants_;  // [6, dim]; not a buffer, so that casting the module cannot round it
};

TORCH_MODULE(FiniteScalarQuantizer);

}  // namespace kinetok::nn
