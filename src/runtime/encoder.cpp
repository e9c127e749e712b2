#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/finite.h"
#include "kinetok/runtime/stream.h"
#include "runtime/jump_coder.h"
#include "runtime/path_encoder.h"
#include "runtime/pipeline.h"
#include "runtime/quantizer_stream.h"

namespace kinetok {
namespace {

void check_frames(std::span<const float> frames, int64_t width) {
  if (frames.size() % width != 0)
    fail("expected whole frames of ", width, " features, found ", frames.size(), " values");
  if (all_finite(frames)) return;
  const int64_t bad = std::ranges::find_if(frames, [](float value) { return !std::isfinite(value); }) - frames.begin();
  fail("frame ", bad / width, ", feature ", bad % width, ": expected a finite number, found ", frames[bad]);
}

}  // namespace

struct Encoder::State {
  State(const Model& model, const StreamOptions& options)
      : network(Network::impl(model)),
        levels(network->level_count(options.levels)),
        body_levels(searched_levels(*network, levels)),
        quantizer(network->quantizer, body_levels, options.beam),
        normalizes(!options.normalized && network->info.has_statistics),
        pool(options.threads),
        pipeline(network->encoder, network->encoder_filters, network->info.features),
        last_frame(network->info.features) {
    if (network->body_levels_in(levels) < levels) path.emplace(*network, levels, options.normalized);
  }

  void feed(const float* frames, int64_t count) {
    const int64_t width = network->info.features;
    const size_t held = waiting.size();
    if (network->jumps) waiting.resize(held + count * width);
    float* out = network->jumps ? &waiting[held] : pipeline.input().append(count);
    pool.run(count, kRowsPerTask, [&](int64_t begin, int64_t end) {
      if (!normalizes) {
        std::copy(frames + begin * width, frames + end * width, out + begin * width);
        return;
      }
      const float* mean = network->mean.data();
      const float* scale = network->scale.data();
      for (int64_t first = begin * width; first < end * width; first += width) {
        for (int64_t c = 0; c < width; ++c) out[first + c] = (frames[first + c] - mean[c]) / scale[c];
      }
    });
    if (path) path->push_frames({frames, static_cast<size_t>(count * width)});
    if (network->jumps) pass_on_whole_steps(*network->jumps);
    pushed += count;
  }

  /// Takes the jumps out of the steps that are waiting, and gives the rest to the network.
  void pass_on_whole_steps(const JumpCodes& jumps) {
    const size_t size = jumps.stride * network->info.features;
    std::span<float> rest = waiting;
    for (; rest.size() >= size; rest = rest.subspan(size)) {
      const size_t before = jump_ids.size();
      take_jumps(jumps, rest.first(size), jump_ids);
      jump_ids.resize(before + 2 * jumps.most, -1);
      std::ranges::copy(rest.first(size), pipeline.input().append(jumps.stride));
    }
    waiting.erase(waiting.begin(), waiting.end() - std::ssize(rest));
  }

  /// Appends each step's jumps to `tokens`, and then as many of its levels as there is room for.
  void append_with_jumps(const JumpCodes& jumps) {
    auto own = jump_ids.begin();
    for (auto body = body_ids.begin(); body != body_ids.end(); body += levels, own += 2 * jumps.most) {
      const int64_t taken = std::min<int64_t>(levels, std::find(own, own + 2 * jumps.most, -1) - own);
      tokens.insert(tokens.end(), own, own + taken);
      tokens.insert(tokens.end(), body, body + (levels - taken));
    }
    jump_ids.erase(jump_ids.begin(), own);
  }

  /// Validates and queues `frames`, running all passes but the last, which the caller runs.
  void enqueue(std::span<const float> frames) {
    const ModelInfo& info = network->info;
    check_frames(frames, info.features);
    tokens.clear();
    const int64_t count = std::ssize(frames) / info.features;
    const int64_t pass = kRowsPerThread * pool.threads() * info.stride;
    for (int64_t first = 0; first < count; first += pass) {
      if (first > 0) run(false);
      feed(&frames[first * info.features], std::min(pass, count - first));
    }
    if (count > 0) std::ranges::copy(frames.last(info.features), last_frame.begin());
  }

  void run(bool ending) {
    pipeline.run(pool, ending);
    FrameQueue& latents = pipeline.output();
    body_ids.resize(latents.frames() * body_levels);
    quantizer.encode(latents.data(), latents.frames(), pool, body_ids.data());
    latents.clear();
    if (path) {
      path->push_body(body_ids, ending, tokens);
    } else if (network->jumps) {
      append_with_jumps(*network->jumps);
    } else {
      tokens.insert(tokens.end(), body_ids.begin(), body_ids.end());
    }
  }

  std::shared_ptr<const Network> network;
  int64_t levels;
  int64_t body_levels;
  QuantizerStream quantizer;
  bool normalizes;
  ThreadPool pool;
  Pipeline pipeline;
  std::optional<PathEncoder> path;
  std::vector<float> last_frame;
  std::vector<float> waiting;     // with jumps: the normalised frames of an unfinished step
  std::vector<int32_t> jump_ids;  // [steps, 2 * most jumps], padded with -1
  std::vector<int32_t> body_ids;
  std::vector<int32_t> tokens;
  int64_t pushed = 0;
};

Encoder::Encoder(const Model& model, const StreamOptions& options) : state_(std::make_unique<State>(model, options)) {}
Encoder::Encoder(Encoder&& other) noexcept = default;
Encoder& Encoder::operator=(Encoder&& other) noexcept = default;
Encoder::~Encoder() = default;

int64_t Encoder::levels() const { return state_->levels; }

std::span<const int32_t> Encoder::push(std::span<const float> frames) {
  state_->enqueue(frames);
  if (!frames.empty()) state_->run(false);
  return state_->tokens;
}

std::span<const int32_t> Encoder::flush() { return flush({}); }

std::span<const int32_t> Encoder::flush(std::span<const float> frames) {
  State& state = *state_;
  state.enqueue(frames);
  while (state.pushed % state.network->info.stride != 0) state.feed(state.last_frame.data(), 1);
  if (state.pushed > 0) state.run(true);
  reset();
  return state.tokens;
}

void Encoder::reset() {
  state_->pipeline.reset();
  state_->quantizer.reset();
  if (std::optional<PathEncoder>& path = state_->path) path->reset();
  state_->waiting.clear();
  state_->jump_ids.clear();
  state_->pushed = 0;
}

}  // namespace kinetok
