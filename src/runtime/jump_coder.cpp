#include "runtime/jump_coder.h"

#include <cmath>

namespace kinetok {
namespace {

/// A jump gets tokens if it takes away this much squared error for each frame of a step, normalised.
constexpr double kLeastGain = 1e-4;

/// Frames of one feature that are taken to have one value.
struct Plateau {
  int64_t index;  // in `JumpCodes::features`
  int64_t first;
  double frames;
  double sum;

  double mean() const { return sum / frames; }
};

/// The squared error that joining two neighbours would add.
double cost_of_joining(const Plateau& a, const Plateau& b) {
  const double height = b.mean() - a.mean();
  return height * height * a.frames * b.frames / (a.frames + b.frames);
}

/// Starts with a plateau for each run of equal values, and joins neighbours, the most alike first.
void find_plateaus(const JumpCodes& jumps, std::span<const float> step, std::span<const float> scale, int64_t most,
                   std::vector<Plateau>& plateaus) {
  const int64_t width = std::ssize(step) / jumps.stride;
  plateaus.clear();
  for (int64_t index = 0; index < std::ssize(jumps.features); ++index) {
    const int64_t feature = jumps.features[index];
    for (int64_t t = 0; t < jumps.stride; ++t) {
      const float value = step[t * width + feature];
      if (t == 0 || value != step[(t - 1) * width + feature]) plateaus.push_back({index, t, 0, 0});
      plateaus.back().frames += 1;
      plateaus.back().sum += scale.empty() ? value : value / scale[feature];
    }
  }
  for (;;) {
    size_t cheapest = 0;
    double least = HUGE_VAL;
    for (size_t i = 1; i < plateaus.size(); ++i) {
      if (plateaus[i].first == 0) continue;
      if (const double cost = cost_of_joining(plateaus[i - 1], plateaus[i]); cheapest == 0 || cost < least) {
        least = cost;
        cheapest = i;
      }
    }
    const bool fits = std::ssize(plateaus) - std::ssize(jumps.features) <= most;
    if (cheapest == 0 || (fits && least >= kLeastGain * static_cast<double>(jumps.stride))) return;
    plateaus[cheapest - 1].frames += plateaus[cheapest].frames;
    plateaus[cheapest - 1].sum += plateaus[cheapest].sum;
    plateaus.erase(plateaus.begin() + static_cast<ptrdiff_t>(cheapest));
  }
}

/// The id of a jump of no height. Id 0 is a fall by the feature's whole reach.
double level_id(const JumpCodes& jumps) { return std::floor(static_cast<double>(jumps.codes) / 2); }

int32_t height_id(const JumpCodes& jumps, double share_of_reach) {
  const double id = std::rint(level_id(jumps) * (1 + share_of_reach));
  return static_cast<int32_t>(std::min(static_cast<double>(jumps.codes - 1), std::max(0.0, id)));
}

/// Appends an offset for each feature that is well outside its range, or cuts the feature off if no tokens are left.
void find_offsets(const JumpCodes& jumps, std::span<float> step, std::vector<int32_t>& ids) {
  constexpr float kMargin = 0.2F;  // of the range; the levels reach that far
  const size_t width = jumps.ranges.size();
  int64_t left = jumps.most;
  for (size_t feature = 0; feature < width; ++feature) {
    const auto [least, most] = jumps.ranges[feature];
    const float margin = kMargin * (most - least);
    float over = -HUGE_VALF;
    float under = -HUGE_VALF;
    for (size_t i = feature; i < step.size(); i += width) {
      over = std::max(over, step[i] - most);
      under = std::max(under, least - step[i]);
    }
    if (std::max(over, under) <= margin || margin == 0) continue;
    if (left-- > 0) {
      const float to_centre = (over - under) / 2;
      const float offset = over > under ? std::min(over, to_centre) : std::max(-under, to_centre);
      ids.push_back(static_cast<int32_t>(jumps.first_id() + feature));
      ids.push_back(height_id(jumps, offset / (most - least)));
      continue;
    }
    for (size_t i = feature; i < step.size(); i += width) step[i] = std::clamp(step[i], least - margin, most + margin);
  }
}

}  // namespace

void take_jumps(const JumpCodes& jumps, std::span<float> step, std::vector<int32_t>& ids,
                std::span<const float> scale) {
  const size_t before = ids.size();
  if (scale.empty()) find_offsets(jumps, step, ids);
  thread_local std::vector<Plateau> plateaus;
  find_plateaus(jumps, step, scale, jumps.most - static_cast<int64_t>(ids.size() - before) / 2, plateaus);
  const auto features = std::ssize(jumps.features);
  const int64_t first_id = jumps.first_id() + std::ssize(jumps.ranges);
  for (int64_t t = 1; t < jumps.stride && std::ssize(plateaus) > features; ++t) {
    for (size_t i = 1; i < plateaus.size(); ++i) {
      if (plateaus[i].first != t) continue;
      ids.push_back(static_cast<int32_t>(first_id + (t - 1) * features + plateaus[i].index));
      ids.push_back(height_id(jumps, (plateaus[i].mean() - plateaus[i - 1].mean()) / jumps.reaches[plateaus[i].index]));
    }
  }
  add_jumps(jumps, std::span(ids).subspan(before), step, -1, scale);
}

void add_jumps(const JumpCodes& jumps, std::span<const int32_t> ids, std::span<float> step, float sign,
               std::span<const float> scale) {
  const int64_t width = std::ssize(step) / jumps.stride;
  const auto features = std::ssize(jumps.features);
  for (ids = ids.first(jumps.columns_in(ids)); ids.size() >= 2; ids = ids.subspan(2)) {
    const auto add = [&](int64_t feature, int64_t first, float reach) {
      const float height =
          sign * reach * static_cast<float>(ids[1] / level_id(jumps) - 1) * (scale.empty() ? 1 : scale[feature]);
      for (int64_t t = first; t < jumps.stride; ++t) step[t * width + feature] += height;
    };
    const int64_t named = ids[0] - jumps.first_id();
    if (const int64_t jump = named - std::ssize(jumps.ranges); jump >= 0) {
      add(jumps.features[jump % features], jump / features + 1, jumps.reaches[jump % features]);
    } else {
      add(named, 0, jumps.ranges[named][1] - jumps.ranges[named][0]);
    }
  }
}

void latents_after_jumps(const JumpCodes& jumps, const Quantizer& quantizer, std::span<const int32_t> tokens,
                         int64_t columns, float* latents) {
  for (; !tokens.empty(); tokens = tokens.subspan(columns), latents += quantizer.width) {
    const int64_t taken = jumps.columns_in(tokens.first(columns));
    quantizer.decode(tokens.data() + taken, 1, columns - taken, latents);
  }
}

}  // namespace kinetok
