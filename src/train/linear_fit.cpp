#include "train/linear_fit.h"

#include <ATen/TensorIndexing.h>

namespace kinetok::train {
namespace {

/// What drift has built up by the end of a step stays for later steps, so it weighs so many frames.
constexpr double kLastingDrift = 3;

torch::Tensor part_indices(const std::vector<int64_t>& parts, int64_t part) {
  return (torch::tensor(parts) == part).nonzero().view(-1);
}

torch::Tensor moment_of(const torch::Tensor& a, const torch::Tensor& b) {
  return a.t().mm(b).to(torch::kDouble) / a.size(0);
}

/// Least squares, with just enough ridge for inputs that never vary.
torch::Tensor regress(const torch::Tensor& inputs_moment, const torch::Tensor& cross_moment) {
  const torch::Tensor ridge = inputs_moment.diagonal().mean() * 1e-8 + 1e-30;
  return torch::linalg_solve(inputs_moment + ridge * torch::eye(inputs_moment.size(0), torch::kDouble), cross_moment);
}

void place(const torch::Tensor& matrix, const torch::Tensor& rows, const torch::Tensor& columns,
           const torch::Tensor& block) {
  const_cast<torch::Tensor&>(matrix).index_put_({rows.unsqueeze(1), columns}, block.to(torch::kFloat));
}

/// The places of some of `width` channels in `count` frames that follow each other.
torch::Tensor in_each_frame(const torch::Tensor& channels, int64_t width, int64_t count) {
  return (torch::arange(count).unsqueeze(1) * width + channels).view(-1);
}

/// [features, width]. The drifting features stay as they are, and the rest become principal components of unit size.
torch::Tensor frame_basis(const torch::Tensor& covariance, const torch::Tensor& root, int64_t drifting, int64_t width) {
  const torch::Tensor weighed = root.mm(covariance).mm(root);
  const torch::Tensor axes =
      torch::block_diag({torch::eye(drifting, torch::kDouble),
                         principal_axes(weighed.slice(0, drifting).slice(1, drifting), width - drifting)});
  return root.mm(axes) / (weighed.trace() / width).sqrt().clamp_min(1e-9);
}

}  // namespace

torch::Tensor principal_axes(const torch::Tensor& covariance, int64_t count) {
  const torch::Tensor axes = std::get<1>(torch::linalg_eigh(covariance)).flip(1);
  return torch::constant_pad_nd(axes, {0, std::max<int64_t>(0, count - axes.size(1))}).slice(1, 0, count);
}

torch::Tensor matrix_root(const torch::Tensor& symmetric, double power) {
  const auto [values, axes] = torch::linalg_eigh(symmetric);
  return (axes * values.clamp_min(values.max() * 1e-14 + 1e-30).pow(power)).mm(axes.t());
}

LinearPath fit_linear_path(const torch::Tensor& windows, const FeatureMetric& metric, const PathShape& shape) {
  const int64_t features = std::ssize(shape.features);
  const int64_t hidden = std::ssize(shape.hidden);
  const int64_t latent = std::ssize(shape.latent);
  const int64_t stride = shape.stride;
  const torch::Tensor mean = windows.mean({0, 1});
  const torch::Tensor centred = windows.select(1, 0) - mean;
  const torch::Tensor all_covariance = moment_of(centred, centred);
  const torch::Tensor all_root =
      metric.root.defined() ? metric.root.to(torch::kDouble) : torch::eye(features, torch::kDouble);
  LinearPath path{{torch::zeros({features, hidden})},
                  {torch::zeros({stride * hidden, latent}), torch::zeros({latent})},
                  {torch::zeros({latent, stride * hidden}), torch::zeros({stride * hidden})},
                  {torch::zeros({hidden, features}), mean}};

  for (int64_t part = 0; part <= shape.latent.back(); ++part) {
    const torch::Tensor own = part_indices(shape.features, part);
    const torch::Tensor channels = part_indices(shape.hidden, part);
    const torch::Tensor columns = part_indices(shape.latent, part);
    const int64_t width = channels.size(0);
    const int64_t drifting = part == 0 && width > metric.drifting ? metric.drifting : 0;
    const torch::Tensor covariance = all_covariance.index({own.unsqueeze(1), own});
    const torch::Tensor root = all_root.index({own.unsqueeze(1), own});
    const torch::Tensor in = frame_basis(covariance, root, drifting, width);
    place(path.in.weight, own, channels, in);
    place(path.out.weight, channels, own, regress(in.t().mm(covariance).mm(in), in.t().mm(covariance)));

    const torch::Tensor to_hidden = path.in.weight.index_select(1, channels);
    const torch::Tensor steps = (windows.matmul(to_hidden) - mean.matmul(to_hidden)).view({-1, stride * width});
    const torch::Tensor channel_of = torch::arange(stride * width) % width;
    const torch::Tensor same_channel = (channel_of.unsqueeze(1) == channel_of).to(torch::kDouble);
    const double doubt = static_cast<double>(stride * width) / static_cast<double>(stride * width + shape.frames);
    const torch::Tensor moment = moment_of(steps, steps) * (1 - doubt + doubt * same_channel);

    // Drifting channels are summed over the step, so that bits go to where the root gets and not to its jitter.
    const torch::Tensor sums = torch::ones({stride, stride}, torch::kDouble).triu();
    sums.select(1, -1).mul_(std::sqrt(kLastingDrift));
    const torch::Tensor drifts = (torch::arange(width) < drifting).to(torch::kDouble);
    const torch::Tensor weigh =
        torch::kron(sums, drifts.diag()) + torch::kron(torch::eye(stride, torch::kDouble), (1 - drifts).diag());
    const torch::Tensor down =
        weigh.mm(principal_axes(weigh.t().mm(moment).mm(weigh), columns.size(0))) / std::sqrt(stride);
    const torch::Tensor places = in_each_frame(channels, hidden, stride);
    place(path.down.weight, places, columns, down);
    place(path.up.weight, columns, places, regress(down.t().mm(moment).mm(down), down.t().mm(moment)));
  }
  path.in.bias = -mean.matmul(path.in.weight);
  return path;
}

Affine fit_context(const torch::Tensor& latents, const torch::Tensor& quantized, const std::vector<int64_t>& parts) {
  const int64_t width = latents.size(2);
  const torch::Tensor all_inputs = torch::cat({quantized.slice(1, 0, -1), quantized.slice(1, 1)}, 2).flatten(0, 1);
  const torch::Tensor all_gaps = (latents - quantized).slice(1, 1).flatten(0, 1);
  Affine context{torch::zeros({2 * width, width}), torch::zeros({width})};
  for (int64_t part = 0; part <= parts.back(); ++part) {
    const torch::Tensor columns = part_indices(parts, part);
    const torch::Tensor places = in_each_frame(columns, width, 2);
    const torch::Tensor gaps = all_gaps.index_select(1, columns);
    // One map serves every number of levels, so each gap counts by its relative change.
    const torch::Tensor lengths = gaps.norm(2, 1, /*keepdim=*/true);
    const torch::Tensor weights = (lengths + lengths.median() + 1e-12).reciprocal();
    const torch::Tensor inputs = all_inputs.index_select(1, places) * weights;
    const torch::Tensor noise = torch::eye(places.size(0), torch::kDouble) * 0.1 / columns.size(0);
    place(context.weight, places, columns,
          regress(moment_of(inputs, inputs) + noise, moment_of(inputs, gaps * weights)));
  }
  return context;
}

}  // namespace kinetok::train
