#include "kinetok/codec/pose_stream.h"

#include <algorithm>
#include <limits>

#include "base/fail.h"
#include "codec/tokenizer.h"
#include "conversion/bind_clip.h"
#include "conversion/retarget_figure.h"
#include "live/pose_coders.h"

namespace kinetok {

/// The rig and the rate of the poses in a stream.
struct StreamRig {
  StreamRig(const Codec& codec, const PoseStreamOptions& options)
      : tokenizer(Tokenizer::impl(codec)), fps(stream_fps(options.fps, tokenizer->pose_layout())) {
    if (tokenizer->representation.robot() != nullptr)
      fail("pose streams take the channels of BVH, and the model is for a robot's rows");
    other_rig = read_other_rig(options.skeleton);
    std::tie(body, difference) = tokenizer->read_body(other_rig ? fs::path() : options.skeleton);
    layout = tokenizer->pose_layout().with_difference(difference);
  }

  /// Empty unless the file has another humanoid rig than the model's.
  std::optional<ClipRig> read_other_rig(const fs::path& path) const {
    if (path.empty() || !tokenizer->body_binding()) return {};
    const Figure figure = read_rig(path);
    if (!has_other_rig(figure.clip, tokenizer->pose_layout())) return {};
    return in_file(path, [&] { return rig_of(figure, tokenizer->body_binding(), {}); });
  }

  std::vector<std::string> channels() const {
    std::vector<std::string> names;
    for (const Joint& joint : skeleton) {
      for (const Channel channel : joint.channels) names.push_back(concat(joint.name, " ", name_of(channel)));
    }
    return names;
  }

  std::shared_ptr<const Tokenizer> tokenizer;
  PoseLayout layout;
  Body body;
  ConventionDifference difference;
  std::optional<ClipRig> other_rig;
  Skeleton skeleton;  // of the poses that the caller gives or gets
  double fps;
};

struct PoseEncoder::State : StreamRig {
  State(const Codec& codec, const PoseStreamOptions& options)
      : StreamRig(codec, options),
        coder(codec.model(), options.levels,
              other_rig ? ChannelsToFeatures(layout, *other_rig, fps) : ChannelsToFeatures(layout, body.skeleton, fps)),
        width(channel_count(other_rig ? other_rig->skeleton : body.skeleton)) {
    skeleton = other_rig ? other_rig->skeleton : body.skeleton;
  }

  void check(std::span<const float> poses) const {
    if (poses.size() % width != 0)
      fail("expected whole poses of ", width, " channels, found ", poses.size(), " values");
    // Larger values could overflow on their way to features, when it is too late to refuse them.
    constexpr double kHeadroom = 1e6;
    const double largest = std::numeric_limits<float>::max() / (kHeadroom * std::max(1.0, layout.conventions.unit_mm));
    for (size_t i = 0; i < poses.size(); ++i) {
      if (std::isnan(poses[i]) || std::abs(poses[i]) > largest) {
        fail("pose ", i / width, ", channel ", quote(channels()[i % width]), ": expected a finite number, found ",
             poses[i]);
      }
    }
  }

  PosesToTokens coder;
  size_t width;
};

PoseEncoder::PoseEncoder(const Codec& codec, const PoseStreamOptions& options)
    : state_(std::make_unique<State>(codec, options)) {}
PoseEncoder::PoseEncoder(PoseEncoder&& other) noexcept = default;
PoseEncoder& PoseEncoder::operator=(PoseEncoder&& other) noexcept = default;
PoseEncoder::~PoseEncoder() = default;

std::vector<std::string> PoseEncoder::channels() const { return state_->channels(); }
int64_t PoseEncoder::levels() const { return state_->coder.levels(); }

std::span<const int32_t> PoseEncoder::push(std::span<const float> poses) {
  state_->check(poses);
  const size_t width = state_->width;
  return state_->coder.push(poses.size() / width, [&](ChannelsToFeatures& pipeline, size_t index) {
    pipeline.push(poses.subspan(index * width, width));
  });
}

std::span<const int32_t> PoseEncoder::flush() { return state_->coder.flush(); }

void PoseEncoder::reset() { state_->coder.reset(); }

struct PoseDecoder::State : StreamRig {
  State(const Codec& codec, const PoseStreamOptions& options)
      : StreamRig(codec, options),
        coder(codec.model(), options.levels,
              other_rig ? FeaturesToChannels(layout, *other_rig, fps) : FeaturesToChannels(layout, body, fps)) {
    skeleton = other_rig ? other_rig->decoded_skeleton() : body.skeleton;
    if (tokenizer->locks_feet) coder.lock_feet(tokenizer->pose_layout(), body, difference);
  }

  void drain(FeaturesToChannels& pipeline) {
    for (auto frame = pipeline.pop(); !frame.empty(); frame = pipeline.pop())
      poses.insert(poses.end(), frame.begin(), frame.end());
  }

  TokensToPoses coder;
  std::vector<float> poses;
};

PoseDecoder::PoseDecoder(const Codec& codec, const PoseStreamOptions& options)
    : state_(std::make_unique<State>(codec, options)) {}
PoseDecoder::PoseDecoder(PoseDecoder&& other) noexcept = default;
PoseDecoder& PoseDecoder::operator=(PoseDecoder&& other) noexcept = default;
PoseDecoder::~PoseDecoder() = default;

std::vector<std::string> PoseDecoder::channels() const { return state_->channels(); }
int64_t PoseDecoder::levels() const { return state_->coder.levels(); }

std::span<const float> PoseDecoder::push(std::span<const int32_t> tokens) {
  state_->poses.clear();
  state_->coder.push(tokens, [&](FeaturesToChannels& pipeline) { state_->drain(pipeline); });
  return state_->poses;
}

std::span<const float> PoseDecoder::flush() {
  state_->poses.clear();
  state_->coder.flush([&](FeaturesToChannels& pipeline) { state_->drain(pipeline); });
  return state_->poses;
}

void PoseDecoder::reset() { state_->coder.reset(); }

}  // namespace kinetok
