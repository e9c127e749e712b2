#include "runtime/quantizer_stream.h"

#include "base/fail.h"
#include "kernels/kernels.h"
#include "runtime/closed_loop.h"
#include "runtime/pipeline.h"

namespace kinetok {
namespace {

/// One level takes so many steps before the next level starts, so that its weights stay in the cache.
constexpr int64_t kStepsAtOnce = 96;

/// The buffers only grow, so a steady stream allocates nothing.
template <class T>
T* with_room(std::vector<T>& buffer, int64_t size) {
  buffer.resize(std::max<size_t>(buffer.size(), size));
  return buffer.data();
}

}  // namespace

QuantizerStream::QuantizerStream(const Quantizer& quantizer, int64_t levels, int64_t beam)
    : quantizer_(quantizer), levels_(levels), beam_(beam), predicts_(quantizer.predicts_within(levels)) {
  if (beam < 1 || beam > kMaxBeam) fail_usage("expected a beam of 1 to ", kMaxBeam, ", found ", beam);
  if (!predicts_) return;
  if (beam > 1) fail_usage("this model's levels predict from their own past, which rules out a beam; leave it at 1");
  for (const PackedLevel& level : std::span(quantizer.levels).first(levels))
    last_steps_.push_back({std::vector<float>(level.width()), std::vector<float>(level.width())});
}

void QuantizerStream::encode(float* latents, int64_t steps, ThreadPool& pool, int32_t* ids) {
  const int64_t width = quantizer_.width;
  if (!predicts_) {
    pool.run(steps, kRowsPerTask, [&](int64_t begin, int64_t end) {
      quantizer_.search(latents + begin * width, end - begin, levels_, beam_, ids + begin * levels_);
    });
    return;
  }
  for (int64_t first = 0; first < steps; first += kStepsAtOnce, started_ = true) {
    const int64_t count = std::min(kStepsAtOnce, steps - first);
    std::fill_n(with_room(sums_, count * width), count * width, 0.0F);
    const int32_t* chosen = with_room(level_ids_, count);
    for (int64_t level = 0; level < levels_; ++level) {
      run_level(level, latents + first * width, count, sums_.data());
      for (int64_t step = 0; step < count; ++step) ids[(first + step) * levels_ + level] = chosen[step];
    }
  }
}

void QuantizerStream::decode(const int32_t* ids, int64_t steps, ThreadPool& pool, float* latents) {
  const int64_t width = quantizer_.width;
  if (!predicts_) {
    pool.run(steps, kRowsPerTask, [&](int64_t begin, int64_t end) {
      quantizer_.decode(ids + begin * levels_, end - begin, levels_, latents + begin * width);
    });
    return;
  }
  std::fill_n(latents, steps * width, 0.0F);
  for (int64_t first = 0; first < steps; first += kStepsAtOnce, started_ = true) {
    const int64_t count = std::min(kStepsAtOnce, steps - first);
    int32_t* given = with_room(level_ids_, count);
    for (int64_t level = 0; level < levels_; ++level) {
      for (int64_t step = 0; step < count; ++step) given[step] = ids[(first + step) * levels_ + level];
      run_level(level, nullptr, count, latents + first * width);
    }
  }
}

void QuantizerStream::predict_context(const PackedLevel& level, LastStep& last, const float* sums, int64_t steps) {
  const int64_t width = level.width();
  const int64_t inputs = 2 * width + 1;
  const float scale = level.predictor ? level.predictor->context_scale : 1;
  float* context = with_room(contexts_, steps * inputs);
  const float* before = started_ ? last.earlier_sum.data() : context;
  for (int64_t step = 0; step < steps; ++step, sums += quantizer_.width, before = context, context += inputs) {
    for (int64_t k = 0; k < width; ++k) context[k] = sums[level.columns[k]] * scale;
    for (int64_t k = 0; k < width; ++k) context[width + k] = context[k] - before[k];
    context[2 * width] = step == 0 && !started_ ? 1 : 0;
  }
  std::copy_n(before, width, last.earlier_sum.begin());
  kernels::convolve({contexts_.data(), steps, inputs}, level.context, 1,
                    with_room(context_terms_, steps * level.context.columns));
}

void QuantizerStream::run_level(int64_t index, const float* latents, int64_t steps, float* sums) {
  const PackedLevel& level = quantizer_.levels[index];
  const int64_t width = level.width();
  const int32_t* columns = level.columns.data();
  float* const targets = latents == nullptr ? nullptr : with_room(targets_, steps * width);
  const float inverse = 1 / level.scale;
  for (int64_t step = 0, row = 0; targets != nullptr && step < steps; ++step, row += quantizer_.width) {
    for (int64_t k = 0; k < width; ++k)
      targets[step * width + k] = (latents[row + columns[k]] - sums[row + columns[k]]) * inverse;
  }
  float* const values = with_room(values_, (1 + steps) * width) + width;
  if (level.predictor) {
    LastStep& last = last_steps_[index];
    predict_context(level, last, sums, steps);
    if (!started_) std::ranges::fill(last.value, 0.0F);
    std::ranges::copy(last.value, values - width);
    ClosedLoop{level.past, level.out, level.distances, level.codes.data()}.run(
        {steps, 1, context_terms_.data(), targets, level_ids_.data(), values - width});
    std::copy_n(values + (steps - 1) * width, width, last.value.begin());
  } else {
    if (targets != nullptr) level.distances.find(targets, steps, level_ids_.data());
    for (int64_t step = 0; step < steps; ++step)
      std::ranges::copy(level.codes.row(level_ids_[step]), values + step * width);
  }
  for (int64_t step = 0; step < steps; ++step, sums += quantizer_.width) {
    for (int64_t k = 0; k < width; ++k) sums[columns[k]] += level.scale * values[step * width + k];
  }
}

}  // namespace kinetok
