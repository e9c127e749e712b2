// What `ActionTokenizer` calls. A small chunk spends longer in `Codec`'s handling of clips than in the network.

#include "bindings.h"
#include "clips/features/action_features.h"
#include "clips/formats/array_file.h"
#include "codec/encode.h"
#include "kinetok/runtime/stream.h"

namespace kinetok::python {
namespace {

using TokenLists = std::vector<std::vector<int32_t>>;

bool is_for_actions(const Codec& codec) {
  return dynamic_cast<const ActionFeatures*>(Tokenizer::of(codec)->representation.features.get()) != nullptr;
}

/// `frames` is [chunks * stride, channels]. Returns the tokens of each chunk, and the warnings.
nb::tuple encode_chunks(const Codec& codec, const Input<float>& frames) {
  TokenLists lists;
  std::vector<std::string> warnings;
  without_gil([&] {
    const Clip clip{copy_of(frames)};
    check_frames(clip.values);
    const Extracted extracted = Tokenizer::of(codec)->extract(clip, /*normalized=*/false);
    append_texts(extracted.warnings, &warnings);
    Encoder encoder(codec.model());
    for (auto ids = encoder.flush(extracted.frames.values()); !ids.empty(); ids = ids.subspan(encoder.levels()))
      lists.emplace_back(ids.begin(), ids.begin() + encoder.levels());
  });
  return nb::make_tuple(lists, to_texts(warnings));
}

/// Returns [chunks, stride, channels].
nb::object decode_chunks(const Codec& codec, const TokenLists& lists) {
  const Tokenizer& tokenizer = *Tokenizer::of(codec);
  const ModelInfo& info = tokenizer.model.info();
  Array<float> chunks({std::ssize(lists), info.stride, info.features});
  without_gil([&] {
    for (int64_t index = 0; index < chunks.rows(); ++index) {
      const std::vector<int32_t>& ids = lists[index];
      const Encoded encoded = tokenizer.accept(Tokens({1, std::ssize(ids)}, ids));
      Decoder decoder(tokenizer.model, {.levels = std::ssize(ids)});
      const std::span<const float> frames = decoder.flush(ids);
      const Clip clip = tokenizer.restore(encoded, {{info.stride, info.features}, {frames.begin(), frames.end()}});
      std::ranges::copy(clip.values.values(), chunks.row(index).begin());
    }
  });
  return to_numpy(std::move(chunks));
}

}  // namespace

void bind_action_chunks(nb::class_<Codec>& type) {
  type.def("is_for_actions", is_for_actions).def("encode_chunks", encode_chunks);
  type.def("decode_chunks", decode_chunks, nb::arg().noconvert());
}

}  // namespace kinetok::python
