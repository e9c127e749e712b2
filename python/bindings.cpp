// `kinetok._core`, as the package beside this file uses it. This part binds the public C++ interface.

#include "bindings.h"

#include <mutex>

#include "files/model_paths.h"
#include "kinetok/codec/pose_stream.h"
#include "kinetok/runtime/stream.h"

namespace kinetok::python {
namespace {

/// Runs `work`, which decodes with `options`, and returns its warnings.
template <class Work>
nb::list decoding(DecodeOptions& options, const Work& work) {
  std::vector<std::string> warnings;
  options.warnings = &warnings;
  without_gil(work);
  options.warnings = nullptr;
  return to_texts(warnings);
}

/// Without the GIL, two threads could be in one stream at once.
template <class Stream>
struct Guarded {
  template <class Source, class Options>
  Guarded(const Source& source, const Options& options) : stream(source, options) {}

  template <class Work>
  nb::object run(const Work& work) {
    return to_numpy(without_gil([&] {
      const std::scoped_lock lock(mutex);
      const auto values = work();
      return Array<typename decltype(values)::value_type>({std::ssize(values)}, {values.begin(), values.end()});
    }));
  }

  Stream stream;
  std::mutex mutex;
};

template <class Stream, class In, class Source, class Options>
void bind_stream(nb::module_& module, const char* name) {
  using Self = Guarded<Stream>;
  auto type = nb::class_<Self>(module, name).def(nb::init<const Source&, const Options&>());
  type.def_prop_ro("levels", [](const Self& self) { return self.stream.levels(); });
  type.def("push", [](Self& self, const Input<In>& input) {
    return self.run([&] { return self.stream.push({input.data(), input.size()}); });
  });
  type.def("flush", [](Self& self) { return self.run([&] { return self.stream.flush(); }); });
  type.def("reset", [](Self& self) {
    without_gil([&] {
      const std::scoped_lock lock(self.mutex);
      self.stream.reset();
    });
  });
  if constexpr (std::is_same_v<Source, Codec>)
    type.def_prop_ro("channels", [](const Self& self) { return to_texts(self.stream.channels()); });
}

void bind_options(nb::module_& module) {
  nb::class_<EncodeOptions>(module, "EncodeOptions")
      .def(nb::init<>())
      .def_rw("levels", &EncodeOptions::levels)
      .def_rw("root_rate", &EncodeOptions::root_bits_per_second)
      .def_rw("normalized", &EncodeOptions::normalized)
      .def_rw("key", &EncodeOptions::key)
      .def_rw("motion_only", &EncodeOptions::motion_only)
      .def_rw("beam", &EncodeOptions::beam)
      .def_rw("max_error", &EncodeOptions::max_error)
      .def_rw("animation", &EncodeOptions::animation)
      .def_rw("joint_map", &EncodeOptions::joint_map)
      .def_rw("up_axis", &EncodeOptions::up_axis)
      .def_rw("threads", &EncodeOptions::threads)
      .def_rw("force", &EncodeOptions::force);
  nb::class_<DecodeOptions>(module, "DecodeOptions")
      .def(nb::init<Path, int64_t, bool, bool, bool, int64_t, bool>())
      .def_rw("rig", &DecodeOptions::rig)
      .def_rw("joint_map", &DecodeOptions::joint_map);
  nb::class_<StreamOptions>(module, "StreamOptions").def(nb::init<int64_t, int, bool, int64_t>());
  nb::class_<PoseStreamOptions>(module, "PoseStreamOptions").def(nb::init<int64_t, double, Path>());
}

void bind_codec(nb::module_& module) {
  nb::enum_<Weights>(module, "Weights")
      .value("best", Weights::kBest)
      .value("live", Weights::kLive)
      .value("ema", Weights::kEma);
  nb::class_<Model>(module, "Model")
      .def_prop_ro("hash", [](const Model& model) { return model.info().hash; })
      .def_prop_ro("features", [](const Model& model) { return model.info().features; })
      .def_prop_ro("codes", [](const Model& model) { return model.info().codes; })
      .def_prop_ro("stride", [](const Model& model) { return model.info().stride; })
      .def_prop_ro("latency_frames", [](const Model& model) { return model.info().latency_frames; });

  const auto released = nb::call_guard<nb::gil_scoped_release>();
  const auto encoded = [](const auto& work) {
    std::vector<std::string> warnings;
    Tokens tokens = without_gil([&] { return work(&warnings); });
    return nb::make_tuple(to_numpy(std::move(tokens)), to_texts(warnings));
  };
  module.def("model_by_name", &model_by_name);
  module.def("default_model", [] { return shipped_model(); });
  nb::class_<Codec> type(module, "Codec");
  bind_model_parts(module, type);
  type.def_static(
          "open",
          [](const Path& source, Weights weights, const Path& stats, double unit_mm, std::optional<bool> foot_lock) {
            return Codec::open(source, {weights, stats, unit_mm, foot_lock});
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), released)
      .def_prop_ro("model", &Codec::model)
      .def_prop_ro("fps", &Codec::fps)
      .def("encode_array",
           [encoded](const Codec& codec, const Input<float>& clip, const EncodeOptions& options) {
             return encoded([&](auto* warnings) { return codec.encode_array(copy_of(clip), options, warnings); });
           })
      .def("encode_path",
           [encoded](const Codec& codec, const Path& clip, const EncodeOptions& options) {
             return encoded([&](auto* warnings) { return codec.encode(clip, options, warnings); });
           })
      .def("encode_file",
           [](const Codec& codec, const Path& clip, const Path& output, const EncodeOptions& options) {
             return to_texts(without_gil([&] { return codec.encode(clip, output, options); }));
           })
      .def("decode_array",
           [](const Codec& codec, const Input<int32_t>& tokens, DecodeOptions options) {
             Array<float> frames;
             const nb::list lines = decoding(options, [&] { frames = codec.decode_array(copy_of(tokens), options); });
             return nb::make_tuple(to_numpy(std::move(frames)), lines);
           })
      .def("decode_tokens",
           [](const Codec& codec, const Input<int32_t>& tokens, const Path& output, DecodeOptions options) {
             return decoding(options, [&] { codec.decode(copy_of(tokens), output, options); });
           })
      .def("decode_file", [](const Codec& codec, const Path& tokens, const Path& output, DecodeOptions options) {
        return decoding(options, [&] { codec.decode(tokens, output, options); });
      });
}

void bind_error(nb::module_& module) {
  PyObject* type = PyErr_NewExceptionWithDoc("kinetok.Error", "Bad input or a failed operation.", PyExc_ValueError, {});
  module.attr("Error") = nb::handle(type);
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* own) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Error& error) {
          PyErr_SetObject(static_cast<PyObject*>(own), to_text(error.what()).ptr());
        }
      },
      type);
}

}  // namespace
}  // namespace kinetok::python

NB_MODULE(_core, module) {             // NOLINT(performance-unnecessary-value-param): the macro's signature
  nanobind::set_leak_warnings(false);  // other modules may keep a Codec alive until Python ends
  using namespace kinetok;
  using namespace kinetok::python;
  bind_error(module);
  bind_options(module);
  bind_codec(module);
  bind_rig_binding(module);
  bind_stream<Encoder, float, Model, StreamOptions>(module, "Encoder");
  bind_stream<Decoder, int32_t, Model, StreamOptions>(module, "Decoder");
  bind_stream<PoseEncoder, float, Codec, PoseStreamOptions>(module, "PoseEncoder");
  bind_stream<PoseDecoder, int32_t, Codec, PoseStreamOptions>(module, "PoseDecoder");
}
