#include "base/limits.h"
#include "live/c_calls.h"
#include "live/float_poses.h"

// NOLINTBEGIN(readability-identifier-naming)
struct kinetok_rig {
  kinetok::RigBinding binding;
};
struct kinetok_encoder : kinetok::RigEncoder {
  using RigEncoder::RigEncoder;
};
struct kinetok_decoder : kinetok::RigDecoder {
  using RigDecoder::RigDecoder;
};
// NOLINTEND(readability-identifier-naming)

namespace kinetok {
namespace {

/// It has a fixed size, so that recording a failure cannot fail.
thread_local std::array<char, 8192> last_error;

kinetok_status record(kinetok_status status, std::string_view message) {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return status;
}

template <class Stream>
kinetok_status create_stream(const kinetok_model* model, const kinetok_rig* rig, int32_t levels, double fps,
                             Stream** stream) {
  return c_create(stream, [&] {
    const size_t most = required(model, "the model").shared->model.info().codes.size();
    if (levels < 0 || std::cmp_greater(levels, most)) fail_usage("asked for ", levels, " levels; the model has ", most);
    return new Stream(model->shared, required(rig, "the rig").binding, levels, fps);
  });
}

/// Sets a caller's `result` to what `work` gives, or to nothing if that fails.
template <class Stream, class Result, class Work>
kinetok_status run_stream(Stream* stream, Result* result, const Work& work) {
  return c_call([&] {
    required(result, "the result") = {};
    const auto& done = work(required(stream, "the stream"));
    if constexpr (std::is_same_v<Result, kinetok_tokens>) {
      *result = {done.size() / static_cast<size_t>(stream->levels()), done.data()};
    } else {
      *result = {done.frames(), done.rotations.data(), done.pelvis.data(), done.translations.data()};
    }
  });
}

}  // namespace

kinetok_status record_failure() noexcept {
  try {
    throw;
  } catch (const UsageError& error) {
    return record(KINETOK_BAD_USAGE, error.what());
  } catch (const Error& error) {
    return record(KINETOK_BAD_INPUT, error.what());
  } catch (const std::bad_alloc&) {
    return record(KINETOK_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return record(KINETOK_INTERNAL_ERROR, error.what());
  } catch (...) {
    return record(KINETOK_INTERNAL_ERROR, "an unknown failure");
  }
}

extern "C" {

KINETOK_API const char* kinetok_last_error() { return last_error.data(); }

KINETOK_API kinetok_status kinetok_model_from_bytes(const void* bytes, size_t size, kinetok_model** model) {
  return c_create(model, [&] {
    const std::string_view contents(&required(static_cast<const char*>(bytes), "the bytes"), size);
    return new kinetok_model{HumanoidModel::from(exported(parse_model_file(contents), Weights::kBest))};
  });
}

KINETOK_API kinetok_status kinetok_model_get_info(const kinetok_model* model, kinetok_model_info* info) {
  return c_call([&] {
    const ModelInfo& own = required(model, "the model").shared->model.info();
    const double fps = model->shared->layout.fps;
    required(info, "the info") = {static_cast<int32_t>(own.codes.size()),        own.codes.data(),
                                  fps / static_cast<double>(own.stride),         fps,
                                  static_cast<double>(own.latency_frames) / fps, own.hash};
  });
}

KINETOK_API void kinetok_model_free(kinetok_model* model) { delete model; }

KINETOK_API kinetok_status kinetok_rig_create(int32_t joints, const char* const* names, const int32_t* parents,
                                              const float* bind_pose, const char* joint_map, kinetok_rig** rig) {
  return c_create(rig, [&] {
    if (joints < 1 || joints > limits::kJoints)
      fail_usage("expected 1 to ", limits::kJoints, " joints, found ", joints);
    const auto count = static_cast<size_t>(joints);
    std::vector<std::string> own_names;
    own_names.reserve(count);
    for (const char* name : std::span(&required(names, "the names"), count))
      own_names.emplace_back(&required(name, "a joint's name"));
    const auto map = reading_json("the joint map", [&] {
      return parse_json(joint_map != nullptr ? joint_map : "{}").get<RigBinding::JointNames>();
    });
    return new kinetok_rig{RigBinding(std::move(own_names), {&required(parents, "the parents"), count},
                                      {&required(bind_pose, "the bind pose"), count * (3 + kQuatValues)}, map)};
  });
}

KINETOK_API int32_t kinetok_rig_pelvis(const kinetok_rig* rig) {
  return rig != nullptr ? NamedRig::impl(rig->binding).rig.map()[standard::kPelvis] : -1;
}

KINETOK_API void kinetok_rig_free(kinetok_rig* rig) { delete rig; }

KINETOK_API kinetok_status kinetok_encoder_create(const kinetok_model* model, const kinetok_rig* rig, int32_t levels,
                                                  double fps, kinetok_encoder** encoder) {
  return create_stream(model, rig, levels, fps, encoder);
}

KINETOK_API kinetok_status kinetok_encoder_push(kinetok_encoder* encoder, const float* rotations,
                                                const float* root_position, kinetok_tokens* tokens) {
  return run_stream(encoder, tokens, [&](RigEncoder& own) {
    return own.push({&required(rotations, "the rotations"), own.joints() * kQuatValues},
                    {&required(root_position, "the root's position"), 3});
  });
}

KINETOK_API kinetok_status kinetok_encoder_flush(kinetok_encoder* encoder, kinetok_tokens* tokens) {
  return run_stream(encoder, tokens, [](RigEncoder& own) { return own.flush(); });
}

KINETOK_API void kinetok_encoder_free(kinetok_encoder* encoder) { delete encoder; }

KINETOK_API kinetok_status kinetok_decoder_create(const kinetok_model* model, const kinetok_rig* rig, int32_t levels,
                                                  double fps, kinetok_decoder** decoder) {
  return create_stream(model, rig, levels, fps, decoder);
}

KINETOK_API kinetok_status kinetok_decoder_push(kinetok_decoder* decoder, const int32_t* ids, size_t steps,
                                                kinetok_poses* poses) {
  return run_stream(decoder, poses, [&](RigDecoder& own) -> const RigPoses& {
    if (std::cmp_greater(steps, limits::kFrames))
      fail_usage("expected at most ", limits::kFrames, " steps, found ", steps);
    return own.push({steps > 0 ? &required(ids, "the ids") : ids, steps * static_cast<size_t>(own.levels())});
  });
}

KINETOK_API kinetok_status kinetok_decoder_flush(kinetok_decoder* decoder, kinetok_poses* poses) {
  return run_stream(decoder, poses, [](RigDecoder& own) -> const RigPoses& { return own.flush(); });
}

KINETOK_API void kinetok_decoder_free(kinetok_decoder* decoder) { delete decoder; }

}  // extern "C"
}  // namespace kinetok
