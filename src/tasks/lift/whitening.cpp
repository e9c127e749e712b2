#include "tasks/lift/whitening.h"

#include <torch/utils.h>

namespace kinetok::lift {

Whitening Whitening::fit(const std::vector<torch::Tensor>& clips, double noise) {
  const int64_t width = 2 * clips.front().size(1);
  const torch::Tensor sum = torch::zeros({width}, torch::kDouble);
  const torch::Tensor products = torch::zeros({width, width}, torch::kDouble);
  double body = 0;
  int64_t frames = 0;
  for (const torch::Tensor& clip : clips) {
    const torch::Tensor points = clip.to(torch::kDouble);
    const torch::Tensor flat = points.flatten(1);
    sum.add_(flat.sum(0));
    products.addmm_(flat.t(), flat);
    body += (points - points.mean(1, /*keepdim=*/true)).square().sum().item<double>();
    frames += clip.size(0);
  }
  const torch::Tensor mean = sum / frames;
  const auto [variances, axes] = torch::linalg_eigh(products / frames - torch::outer(mean, mean));
  // Directions with less than this share of the body's own variance are not blown up to full size. Few frames, each
  // much like the one before, leave many directions empty that other clips will use.
  const double share = 0.01 + 10.0 * width / frames;
  const double floor = share * body / (frames * width) + noise * noise + 1e-10;
  const torch::Tensor matrix = (axes * (variances.clamp_min(0) + floor).rsqrt()).mm(axes.t());
  return {mean.to(torch::kFloat), matrix.to(torch::kFloat).contiguous()};
}

torch::Tensor Whitening::apply(const torch::Tensor& keypoints) const {
  return (keypoints.flatten(-2) - mean).matmul(matrix).view(keypoints.sizes());
}

Whitening Whitening::inverse() const {
  const torch::Tensor exact = matrix.to(torch::kDouble);
  return {-mean.to(torch::kDouble).matmul(exact), exact.inverse()};
}

void Whitening::fold_into(torch::nn::Module& lifter) const {
  const torch::NoGradGuard no_grad;
  const nn::State state = nn::state_of(lifter);
  const torch::Tensor& weight = state.at("expand_conv.weight");  // [channels, 2 * keypoints, width]
  const torch::Tensor folded = matrix.to(torch::kDouble).matmul(weight.to(torch::kDouble));
  weight.copy_(folded);
  // The convolution has no bias, so the batch norm behind it takes the offset.
  state.at("expand_bn.running_mean").add_(folded.sum(2).matmul(mean.to(torch::kDouble)));
}

}  // namespace kinetok::lift
