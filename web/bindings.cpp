// What kinetok.js calls. Paths name files in Emscripten's file system, which lives in memory.
#include <emscripten/bind.h>

#include "clip_io/clip_formats.h"
#include "codec/tokenizer.h"
#include "live/rig_streams.h"
#include "report/clip_page.h"

namespace kinetok::web {
namespace {

using emscripten::convertJSArrayToNumberVector;
using emscripten::val;

/// Gives `{value}`, or `{error}` with a message. JavaScript can read nothing from an exception of C++.
template <class Work>
val outcome_of(const Work& work) {
  val outcome = val::object();
  try {
    outcome.set("value", work());
  } catch (const std::bad_alloc&) {
    outcome.set("error", std::string("out of memory"));
  } catch (const std::exception& error) {
    outcome.set("error", std::string(error.what()));
  }
  return outcome;
}

/// A copy, since a view of the module's memory dies when that memory grows.
template <class Value>
val typed_array(std::span<const Value> values) {
  return val(emscripten::typed_memory_view(values.size(), values.data())).call<val>("slice");
}

val poses_object(const RigPoses& poses) {
  val object = val::object();
  object.set("frames", poses.frames());
  object.set("rotations", typed_array<float>(poses.rotations));
  object.set("rootPositions", typed_array<float>(poses.pelvis));
  object.set("translations", typed_array<float>(poses.translations));
  return object;
}

RigBinding binding_of(const val& rig) {
  const auto joint_map = reading_json(
      "the joint map", [&] { return parse_json(rig["jointMap"].as<std::string>()).get<RigBinding::JointNames>(); });
  return {emscripten::vecFromJSArray<std::string>(rig["names"]), convertJSArrayToNumberVector<int32_t>(rig["parents"]),
          convertJSArrayToNumberVector<float>(rig["bindPose"]), joint_map};
}

struct WebCodec {
  Codec codec;
  std::shared_ptr<const HumanoidModel> humanoid;
};

val open_codec(const std::string& bytes) {
  return outcome_of([&] {
    const ModelFile file = exported(parse_model_file(bytes), Weights::kBest);
    return WebCodec{Codec::from_bytes(bytes), HumanoidModel::from(file)};
  });
}

std::string describe(const WebCodec& own) {
  const ModelInfo& info = own.codec.model().info();
  const double fps = own.codec.fps();
  return json_text({{"codes", info.codes},
                    {"fps", fps},
                    {"stepsPerSecond", fps / static_cast<double>(info.stride)},
                    {"latencySeconds", static_cast<double>(info.latency_frames) / fps}});
}

val animations(const std::string& path) {
  return outcome_of([&] {
    const ClipFormat* format = find_format(extension_of(path));
    if (format == nullptr || format->clip_names == nullptr) return val::array();
    return val::array(in_file(path, [&] { return format->clip_names(path); }));
  });
}

val encode(const WebCodec& own, const std::string& path, const std::string& animation, int levels) {
  return outcome_of([&] {
    std::vector<std::string> warnings;
    const Tokens tokens = own.codec.encode(path, {.levels = levels, .animation = animation}, &warnings);
    val object = val::object();
    object.set("ids", typed_array<int32_t>(tokens.values()));
    object.set("levels", static_cast<int>(tokens.row_size()));
    object.set("warnings", val::array(warnings));
    return object;
  });
}

val decode(const WebCodec& own, const val& ids, int levels, const std::string& rig, const std::string& output) {
  return outcome_of([&] {
    const std::vector<int32_t> values = convertJSArrayToNumberVector<int32_t>(ids);
    if (levels < 1 || values.size() % levels != 0) fail("expected whole steps of ", levels, " tokens");
    own.codec.decode(Tokens({std::ssize(values) / levels, levels}, values), output, {.rig = rig});
    return true;
  });
}

val playback(const WebCodec& own, const std::string& path, const std::string& animation) {
  constexpr int64_t kBytes = 16 << 20;
  return outcome_of([&] {
    std::set<int64_t> curve;
    while (curve.size() < own.codec.model().info().codes.size()) curve.insert(std::ssize(curve) + 1);
    const auto engine = make_cpu_engine(own.codec.model());
    return json_text(
        clip_playback({*Tokenizer::impl(own.codec), *engine, 1}, {path}, {.animation = animation}, curve, {}, kBytes));
  });
}

template <class Stream>
val make_stream(const WebCodec& own, const val& rig, int levels, double fps) {
  return outcome_of([&] { return std::make_shared<Stream>(own.humanoid, binding_of(rig), levels, fps); });
}

val push_pose(RigEncoder& encoder, const val& rotations, const val& root) {
  return outcome_of([&] {
    return typed_array(
        encoder.push(convertJSArrayToNumberVector<float>(rotations), convertJSArrayToNumberVector<float>(root)));
  });
}

val flush_encoder(RigEncoder& encoder) {
  return outcome_of([&] { return typed_array(encoder.flush()); });
}

val push_tokens(RigDecoder& decoder, const val& ids) {
  return outcome_of([&] { return poses_object(decoder.push(convertJSArrayToNumberVector<int32_t>(ids))); });
}

val flush_decoder(RigDecoder& decoder) {
  return outcome_of([&] { return poses_object(decoder.flush()); });
}

EMSCRIPTEN_BINDINGS(kinetok) {
  emscripten::function("openCodec", &open_codec);
  emscripten::function("animations", &animations);
  emscripten::class_<WebCodec>("Codec")
      .function("describe", &describe)
      .function("encode", &encode)
      .function("decode", &decode)
      .function("playback", &playback)
      .function("encoder", &make_stream<RigEncoder>)
      .function("decoder", &make_stream<RigDecoder>);
  emscripten::class_<RigEncoder>("Encoder")
      .smart_ptr<std::shared_ptr<RigEncoder>>("EncoderPointer")
      .function("push", &push_pose)
      .function("flush", &flush_encoder);
  emscripten::class_<RigDecoder>("Decoder")
      .smart_ptr<std::shared_ptr<RigDecoder>>("DecoderPointer")
      .function("push", &push_tokens)
      .function("flush", &flush_decoder);
}

}  // namespace
}  // namespace kinetok::web
