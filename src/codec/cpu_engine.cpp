#include "base/thread_pool.h"
#include "codec/engine.h"

namespace kinetok {
namespace {

/// Pushes `input` through a stream `chunk` rows at a time, and gathers rows of `width`.
template <class Out, class Stream, class In>
Array<Out> run_stream(Stream stream, const Array<In>& input, int64_t chunk, int64_t width) {
  std::vector<Out> values;
  const auto keep = [&](std::span<const Out> part) { values.insert(values.end(), part.begin(), part.end()); };
  for (int64_t first = 0; first < input.rows(); first += chunk) {
    const auto part =
        input.values().subspan(first * input.row_size(), std::min(chunk, input.rows() - first) * input.row_size());
    keep(first + chunk < input.rows() ? stream.push(part) : stream.flush(part));
  }
  const int64_t rows = std::ssize(values) / width;
  return {{rows, width}, std::move(values)};
}

/// Threads take a clip each, or share the clip if there is only one.
template <class Out, class In, class Work>
std::vector<Out> for_each_clip(const std::vector<const In*>& clips, StreamOptions options, const Work& work) {
  ThreadPool pool(options.threads);
  if (clips.size() > 1) options.threads = 1;
  std::vector<Out> results(clips.size());
  pool.run(std::ssize(clips), 1,
           [&](int64_t index, int64_t /*end*/) { results[index] = work(*clips[index], options); });
  return results;
}

class CpuEngine : public Engine {
 public:
  CpuEngine(Model model, int64_t chunk) : model_(std::move(model)), chunk_(chunk > 0 ? chunk : kUsualChunk) {}

  std::vector<Tokens> encode(const std::vector<const Array<float>*>& clips, const StreamOptions& options) override {
    return for_each_clip<Tokens>(clips, options, [&](const Array<float>& frames, const StreamOptions& own) {
      Encoder encoder(model_, own);
      const int64_t levels = encoder.levels();
      return run_stream<int32_t>(std::move(encoder), frames, chunk_, levels);
    });
  }

  std::vector<Array<float>> decode(const std::vector<const Tokens*>& clips, const StreamOptions& options) override {
    return for_each_clip<Array<float>>(clips, options, [&](const Tokens& tokens, StreamOptions own) {
      own.levels = tokens.row_size();
      return run_stream<float>(Decoder(model_, own), tokens, chunk_, model_.info().features);
    });
  }

  bool is_runtime() const override { return true; }

 private:
  static constexpr int64_t kUsualChunk = 8192;

  Model model_;
  int64_t chunk_;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(const Model& model, int64_t chunk) {
  return std::make_unique<CpuEngine>(model, chunk);
}

}  // namespace kinetok
