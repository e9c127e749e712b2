#include <algorithm>

#include "kinetok/runtime/stream.h"
#include "runtime/jump_coder.h"
#include "runtime/path_decoder.h"
#include "runtime/pipeline.h"
#include "runtime/quantizer_stream.h"

namespace kinetok {

struct Decoder::State {
  State(const Model& model, const StreamOptions& options)
      : network(Network::impl(model)),
        levels(network->level_count(options.levels)),
        body_levels(network->body_levels_in(levels)),
        quantizer(network->quantizer, body_levels),
        denormalizes(!options.normalized && network->info.has_statistics),
        pool(options.threads),
        pipeline(network->decoder, network->decoder_filters, network->latent_width) {
    if (body_levels < levels) path.emplace(*network, levels, options.normalized);
  }

  void feed(const int32_t* tokens, int64_t steps) {
    if (path) {
      const std::span<const int32_t> all(tokens, steps * levels);
      path->push_tokens(all);
      body_ids.clear();
      network->append_body_ids(all, levels, body_ids);
      tokens = body_ids.data();
    }
    if (network->jumps) {
      with_jumps.assign(tokens, tokens + steps * levels);
      latents_after_jumps(*network->jumps, network->quantizer, with_jumps, levels, pipeline.input().append(steps));
    } else {
      quantizer.decode(tokens, steps, pool, pipeline.input().append(steps));
    }
    started = true;
  }

  /// Validates and queues `tokens`, running all passes but the last, which the caller runs.
  void enqueue(std::span<const int32_t> tokens) {
    network->check_tokens(tokens, levels);
    pipeline.output().clear();
    const int64_t steps = std::ssize(tokens) / levels;
    const int64_t pass = kRowsPerThread * pool.threads();
    for (int64_t first = 0; first < steps; first += pass) {
      if (first > 0) run(false);
      feed(&tokens[first * levels], std::min(pass, steps - first));
    }
  }

  void run(bool ending) {
    FrameQueue& output = pipeline.output();
    const int64_t done = output.frames();
    pipeline.run(pool, ending);
    if (const std::optional<JumpCodes>& jumps = network->jumps) {
      const int64_t size = jumps->stride * output.width();
      for (int64_t step = 0; step < (output.frames() - done) / jumps->stride; ++step) {
        add_jumps(*jumps, std::span(with_jumps).subspan(step * levels, levels),
                  output.values().subspan(done * output.width() + step * size, size));
      }
    }
    if (denormalizes) denormalize(output, done);
    if (path) path->steer(output.values().subspan(done * output.width()));
  }

  /// Takes the frames of `output` after the first `done` to the features' own units.
  void denormalize(FrameQueue& output, int64_t done) {
    const int64_t width = network->info.features;
    pool.run(output.frames() - done, kRowsPerTask, [&](int64_t begin, int64_t end) {
      const float* mean = network->mean.data();
      const float* scale = network->scale.data();
      for (int64_t t = done + begin; t < done + end; ++t) {
        float* frame = output.data() + t * width;
        for (int64_t c = 0; c < width; ++c) frame[c] = frame[c] * scale[c] + mean[c];
      }
    });
  }

  std::shared_ptr<const Network> network;
  int64_t levels;
  int64_t body_levels;
  QuantizerStream quantizer;
  bool denormalizes;
  ThreadPool pool;
  Pipeline pipeline;
  std::optional<PathDecoder> path;
  std::vector<int32_t> body_ids;
  std::vector<int32_t> with_jumps;  // the tokens of the steps that the next run decodes
  bool started = false;
};

Decoder::Decoder(const Model& model, const StreamOptions& options) : state_(std::make_unique<State>(model, options)) {}
Decoder::Decoder(Decoder&& other) noexcept = default;
Decoder& Decoder::operator=(Decoder&& other) noexcept = default;
Decoder::~Decoder() = default;

int64_t Decoder::levels() const { return state_->levels; }

std::span<const float> Decoder::push(std::span<const int32_t> tokens) {
  state_->enqueue(tokens);
  if (!tokens.empty()) state_->run(false);
  return state_->pipeline.output().values();
}

std::span<const float> Decoder::flush() { return flush({}); }

std::span<const float> Decoder::flush(std::span<const int32_t> tokens) {
  State& state = *state_;
  state.enqueue(tokens);
  if (state.started) state.run(true);
  reset();
  return state.pipeline.output().values();
}

void Decoder::reset() {
  state_->pipeline.reset();
  state_->quantizer.reset();
  if (std::optional<PathDecoder>& path = state_->path) path->reset();
  state_->started = false;
}

}  // namespace kinetok
