#include "tasks/lift/errors.h"

#include "nn/tensors.h"
#include "tasks/lift/page.h"

namespace kinetok::lift {
namespace {

/// The mean distance over joints, summed over frames.
double summed_distance(const torch::Tensor& differences) {
  return differences.square().sum(2).sqrt().mean(1).sum().item<double>();
}

/// What is left of the differences once each frame of `lifted` is fitted to `truth`, by Umeyama's method.
torch::Tensor aligned_differences(const torch::Tensor& lifted, const torch::Tensor& truth) {
  const torch::Tensor from = lifted - lifted.mean(1, /*keepdim=*/true);
  const torch::Tensor to = truth - truth.mean(1, /*keepdim=*/true);
  const auto [u, singular, v] = torch::linalg_svd(from.mT().bmm(to));
  // A reflection is not allowed, so where one would fit best, the weakest axis is turned back.
  const torch::Tensor signs = torch::ones_like(singular);
  signs.select(1, 2).copy_(torch::linalg_det(u.bmm(v)).sign());
  const torch::Tensor scale = (singular * signs).sum(1) / from.square().sum({1, 2}).clamp_min(1e-30);
  return from.bmm((u * signs.unsqueeze(1)).bmm(v)) * scale.view({-1, 1, 1}) - to;
}

}  // namespace

void LiftErrors::add(const torch::Tensor& lifted, const torch::Tensor& truth) {
  const torch::Tensor ours = lifted.to(torch::kDouble);
  const torch::Tensor theirs = truth.to(torch::kDouble);
  const torch::Tensor differences = ours - theirs;
  const double plain = summed_distance(differences);
  const auto count = static_cast<double>(lifted.size(0));
  sums_ =
      sums_ + torch::tensor({plain, std::isfinite(plain) ? summed_distance(aligned_differences(ours, theirs)) : plain,
                             summed_distance(differences.diff(1, 0)), count, count - 1},
                            torch::kDouble);
}

void LiftErrors::add(const Lifter& lifter, const data::UnchunkedGenerator& clips) {
  for (int64_t i = 0; i < clips.size(); ++i) {
    const data::Batch clip = clips[i];
    add(lifter.lift(clip.inputs), clip.targets[0]);
  }
}

void LiftErrors::sum_over_ranks(dist::Group& group, torch::Device device) {
  const torch::Tensor shared = sums_.to(device).clone();
  group.sum(shared);
  sums_ = shared.cpu();
}

int64_t LiftErrors::frames() const { return sums_[3].item<int64_t>(); }

std::map<std::string, double> LiftErrors::means() const {
  const double* sum = sums_.const_data_ptr<double>();
  return {{"mpjpe_mm", 1000 * sum[0] / sum[3]},
          {"p_mpjpe_mm", 1000 * sum[1] / sum[3]},
          {"velocity_mm", 1000 * sum[2] / std::max(sum[4], 1.0)}};
}

Json measure_lifter(const Lifter& lifter, std::span<const LiftClip> clips) {
  const auto figures = [](const LiftErrors& errors) {
    Json json = errors.means();
    json["frames"] = errors.frames();
    return json;
  };
  LiftErrors all;
  Json per_clip = Json::array();
  for (const LiftClip& clip : clips) {
    LiftErrors own;
    own.add(lifter, data::UnchunkedGenerator(lift_sequences({&clip, 1}), lifter.generator_options()));
    all.add(own);
    per_clip.push_back(figures(own));
    per_clip.back().update({{"name", clip.name}, {"views", clip.views.size()}});
  }
  Json result = figures(all);
  result.update({{"clips", clips.size()}, {"mirrored", lifter.settings.symmetry.has_value()}, {"per_clip", per_clip}});
  return result;
}

Json lifter_page(const Lifter& lifter, std::span<const LiftClip> clips, const Json& evaluation) {
  return lift_page(evaluation, lifter.network->options().joints, [&](size_t index) {
    const LiftView& view = clips[index].views.front();
    const data::UnchunkedGenerator padded({{nn::view_of(view.keypoints)}}, lifter.generator_options());
    return LiftedView{view.keypoints, view.poses, nn::to_array(lifter.lift(padded[0].inputs))};
  });
}

}  // namespace kinetok::lift
