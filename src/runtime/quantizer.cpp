#include "runtime/quantizer.h"

#include <array>
#include <numeric>

#include "kernels/pack_filter.h"
#include "runtime/table_beam.h"

namespace kinetok {
namespace {

int64_t digit_of(const Digit& digit, int32_t id) { return id / digit.weight % std::ssize(digit.values); }

/// Copies the level's columns of `latent` to `level_input`, divided by the level's scale and adaptive gain.
void gather_input(const Level& level, const float* latent, const float* adaptive_gains, float* level_input) {
  const float size = level.scale * adaptive_gains[level.group];
  for (const int32_t column : level.columns) *level_input++ = latent[column] / size;
}

int32_t id_from_digits(const Level& level, const float* level_input) {
  int32_t id = 0;
  for (const Digit& digit : level.digits) {
    const auto below = std::ranges::lower_bound(digit.thresholds, *level_input++) - digit.thresholds.begin();
    id += digit.weight * static_cast<int32_t>(below);
  }
  return id;
}

/// Beam search over levels for one latent. A path is stored as its residual, then its adaptive gains.
class Beam {
 public:
  Beam(const Quantizer& quantizer, int64_t level_count, int64_t size)
      : quantizer_(quantizer), level_count_(level_count), size_(size), step_(quantizer.width + quantizer.groups) {}

  /// Returns the best path's residual.
  const float* run(const float* latent, int32_t* ids) {
    paths_.assign(latent, latent + quantizer_.width);
    paths_.resize(step_, 1);
    costs_ = {squared_length(latent, quantizer_.width)};
    history_.clear();
    for (int64_t level = 0; level < level_count_; ++level) extend(quantizer_.levels[level]);
    for (int64_t level = level_count_ - 1, path = 0; level >= 0; --level) {
      ids[level] = history_[level * size_ + path].id;
      path = history_[level * size_ + path].row;
    }
    return paths_.data();
  }

 private:
  void offer(const kernels::Candidate& candidate) { kernels::offer(candidate, size_, best_); }

  /// Offers the rounded code, and those that differ from it by one step of one digit.
  void offer_digits(const Level& level, const float* level_input, int32_t path, double weight) {
    const int32_t rounded = id_from_digits(level, level_input);
    const auto change = [&](int64_t k, int64_t index) {
      const double value = level.digits[k].values[index];
      return weight * value * (value - 2.0 * level_input[k]);
    };
    double cost = costs_[path];
    for (int64_t k = 0; k < level.width(); ++k) cost += change(k, digit_of(level.digits[k], rounded));
    offer({cost, path, rounded});
    for (int64_t k = 0; k < level.width(); ++k) {
      const Digit& digit = level.digits[k];
      const int64_t own = digit_of(digit, rounded);
      for (const int32_t step : {-1, 1}) {
        if (own + step < 0 || own + step >= std::ssize(digit.values)) continue;
        offer({cost - change(k, own) + change(k, own + step), path, rounded + step * digit.weight});
      }
    }
  }

  void extend(const PackedLevel& level) {
    const int64_t count = std::ssize(costs_);
    const int64_t width = level.width();
    const auto adaptive_gains = [&](int64_t path) { return &paths_[path * step_ + quantizer_.width]; };
    level_inputs_.resize(count * width);
    for (int64_t path = 0; path < count; ++path) {
      if (level.columns.empty()) std::copy_n(&paths_[path * step_], width, &level_inputs_[path * width]);
      gather_input(level, &paths_[path * step_], adaptive_gains(path), &level_inputs_[path * width]);
    }
    best_.clear();
    rows_.clear();
    for (int32_t path = 0; path < count; ++path) {
      const double size = level.scale * adaptive_gains(path)[level.group];
      if (!level.digits.empty()) offer_digits(level, &level_inputs_[path * width], path, size * size);
      rows_.push_back({costs_[path], 2 * size * size});
    }
    if (level.digits.empty()) level.distances.cheapest(level_inputs_.data(), rows_, size_, best_);
    next_.resize(best_.size() * step_);
    costs_.clear();
    for (const kernels::Candidate& choice : best_) {
      float* path = &next_[costs_.size() * step_];
      std::copy_n(&paths_[choice.row * step_], step_, path);
      level.subtract(choice.id, 1, path, path + quantizer_.width);
      costs_.push_back(choice.cost);
    }
    paths_.swap(next_);
    best_.resize(size_);
    history_.insert(history_.end(), best_.begin(), best_.end());
  }

  const Quantizer& quantizer_;
  int64_t level_count_;
  int64_t size_;
  int64_t step_;
  std::vector<float> paths_;
  std::vector<float> next_;
  std::vector<float> level_inputs_;
  std::vector<double> costs_;
  std::vector<kernels::RowCost> rows_;
  std::vector<kernels::Candidate> best_;
  std::vector<kernels::Candidate> history_;  // [levels, size]
};

}  // namespace

double squared_length(const float* values, int64_t count) {
  std::array<double, 8> sums{};  // independent sums, so that the additions overlap
  int64_t k = 0;
  for (; k + 8 <= count; k += 8) {
    for (int lane = 0; lane < 8; ++lane) sums[lane] += static_cast<double>(values[k + lane]) * values[k + lane];
  }
  for (; k < count; ++k) sums[0] += static_cast<double>(values[k]) * values[k];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

PackedLevel::PackedLevel(Level level) : Level(std::move(level)) {
  if (!digits.empty()) return;
  distances = {codes.data(), codes.rows(), width()};
  if (search != Search::kNearest) choice = {codes.data(), codes.rows(), width(), /*lengths=*/false};
  if (!predictor) return;
  const auto pack = [](const Predictor::Layer& layer) {
    return kernels::pack_convolution(layer.weight.data(), layer.bias.data(), layer.weight.rows(),
                                     layer.weight.row_size(), 1);
  };
  context = pack(predictor->context);
  past = pack(predictor->past);
  out = pack(predictor->out);
  predictor = Predictor{.context_scale = predictor->context_scale};  // the graph keeps the plain weights
}

void PackedLevel::subtract(int32_t id, float sign, float* latent, float* adaptive_gains) const {
  const int64_t count = width();
  const float* code = digits.empty() ? codes.data() + id * count : nullptr;
  if (code != nullptr && columns.empty()) {
    for (int64_t k = 0; k < count; ++k) latent[k] -= sign * code[k];
    return;
  }
  const float size = sign * scale * adaptive_gains[group];
  for (int64_t k = 0; k < count; ++k) {
    latent[columns[k]] -= size * (code != nullptr ? code[k] : digits[k].values[digit_of(digits[k], id)]);
  }
  if (!gains.empty()) adaptive_gains[group] = std::clamp(adaptive_gains[group] * gains[id], 1 / kMaxGain, kMaxGain);
}

Quantizer::Quantizer(int64_t latent_width, const std::vector<Level>& plain_levels)
    : width(latent_width), levels(plain_levels.begin(), plain_levels.end()) {
  for (const Level& level : levels) groups = std::max(groups, level.group + 1);
}

bool Quantizer::predicts_within(int64_t level_count) const {
  return std::ranges::any_of(std::span(levels).first(level_count),
                             [](const PackedLevel& level) { return level.predictor.has_value(); });
}

void Quantizer::encode(float* latents, int64_t count, int64_t level_count, int32_t* ids) const {
  // These buffers only grow, so a steady stream allocates nothing.
  thread_local std::vector<float> adaptive_gains;
  thread_local std::vector<float> level_input;
  thread_local std::vector<int32_t> chosen;
  adaptive_gains.assign(count * groups, 1);
  chosen.resize(count);
  for (int64_t index = 0; index < level_count; ++index) {
    const PackedLevel& level = levels[index];
    const int64_t own = std::ssize(level.columns);
    if (std::ssize(level_input) < count * own) level_input.resize(count * own);
    for (int64_t row = 0; own > 0 && row < count; ++row) {
      gather_input(level, latents + row * width, &adaptive_gains[row * groups], &level_input[row * own]);
      if (!level.digits.empty()) chosen[row] = id_from_digits(level, &level_input[row * own]);
    }
    if (level.digits.empty()) {
      (level.choice.size() > 0 ? level.choice : level.distances)
          .find(own > 0 ? level_input.data() : latents, count, chosen.data());
    }
    for (int64_t row = 0; row < count; ++row) {
      ids[row * level_count + index] = chosen[row];
      level.subtract(chosen[row], 1, latents + row * width, &adaptive_gains[row * groups]);
    }
  }
}

void Quantizer::search(float* latents, int64_t count, int64_t level_count, int64_t beam, int32_t* ids) const {
  if (beam <= 1) {
    encode(latents, count, level_count, ids);
    return;
  }
  if (TableBeam::suits(*this)) {
    std::call_once(tables->made, [&] { tables->beam = std::make_shared<const TableBeam>(*this); });
    tables->beam->search(*this, latents, count, level_count, beam, ids);
    return;
  }
  const std::vector<float> inputs(latents, latents + count * width);
  encode(latents, count, level_count, ids);
  Beam paths(*this, level_count, beam);
  std::vector<int32_t> found(level_count);
  for (int64_t row = 0; row < count; ++row, latents += width, ids += level_count) {
    // The greedy path can drop out of the beam and still end up best, so the two are compared.
    const float* residual = paths.run(&inputs[row * width], found.data());
    if (squared_length(residual, width) < squared_length(latents, width)) {
      std::copy_n(residual, width, latents);
      std::ranges::copy(found, ids);
    }
  }
}

void Quantizer::decode(const int32_t* ids, int64_t count, int64_t level_count, float* latents) const {
  thread_local std::vector<float> adaptive_gains;
  std::fill_n(latents, count * width, 0.0F);
  for (int64_t row = 0; row < count; ++row, latents += width) {
    adaptive_gains.assign(groups, 1);
    for (int64_t index = 0; index < level_count; ++index)
      levels[index].subtract(*ids++, -1, latents, adaptive_gains.data());
  }
}

}  // namespace kinetok
