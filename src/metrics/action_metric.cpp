#include "metrics/metric.h"

namespace kinetok {
namespace {

class ActionMetric : public Metric {
 public:
  explicit ActionMetric(const ActionLayout& layout) : channels_(layout.channels), rotations_(layout.rotations) {}

  std::string unit() const override { return "data units"; }

  Errors compare(const Clip& original, const Clip& decoded) const override {
    const auto width = std::ssize(channels_);
    Errors errors{original.values.size() / width};
    const auto frames = static_cast<double>(errors.frames);
    Array<float> values = decoded.values;
    for (const ChannelRotation& rotation : rotations_) {
      for (int64_t i = 0; i < original.values.size(); i += width)
        rotation.bring_near(values.data() + i, rotation.values_in(original.values.data() + i));
    }
    for (int64_t c = 0; c < width; ++c) {
      const ActionChannel& channel = channels_[c];
      ChannelError& own = errors.channels.emplace_back(ChannelError{channel.name, channel.radius});
      for (int64_t i = c; i < original.values.size(); i += width) {
        const double size = std::abs(static_cast<double>(values.data()[i]) - original.values.data()[i]);
        own.squares += size * size;
        own.largest = std::max(own.largest, size);
        errors.means["value_mean"] += size / frames / static_cast<double>(width);
      }
      errors.maxima["value_max"] = std::max(errors.maxima["value_max"], own.largest);
    }
    return errors;
  }

 private:
  std::vector<ActionChannel> channels_;
  std::vector<ChannelRotation> rotations_;
};

}  // namespace

std::unique_ptr<Metric> action_metric(const ActionLayout& layout) { return std::make_unique<ActionMetric>(layout); }

}  // namespace kinetok
