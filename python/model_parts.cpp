#include "base/platform.h"
#include "bindings.h"
#include "codec/open.h"
#include "corpus/warning_log.h"
#include "features/axis_angle_features.h"
#include "features/smpl_rig.h"
#include "jobs/encode_files.h"
#include "jobs/plan.h"
#include "jobs/run_splits.h"
#include "motion/humanml/humanml.h"
#include "report/page.h"
#include "report/view.h"
#include "runtime/jump_coder.h"
#include "runtime/path_decoder.h"
#include "runtime/quantizer_stream.h"

namespace kinetok::python {
namespace {

/// In the order of the user's arrays, which for poses and features is not depth first.
Skeleton joints_in_order(const Representation& representation) {
  Skeleton joints;
  if (const auto* arrays = representation.layout_if<ArrayLayout>(); arrays != nullptr && arrays->humanml) {
    for (const humanml::RigJoint& joint : humanml::rig(arrays->humanml_joints()))
      joints.push_back({std::string(joint.name), joint.parent, joint.offset});
  }
  const auto* layout = representation.layout_if<PoseLayout>();
  if (layout == nullptr) return joints;
  const Skeleton& rig = layout->body.skeleton;
  if (!representation.is_smpl()) return rig;
  const std::vector<int> numbers = smpl_order(body_joint_count(rig));
  joints.resize(numbers.size());
  for (size_t j = 0; j < numbers.size(); ++j) {
    joints[numbers[j]] = rig[j];
    if (rig[j].parent >= 0) joints[numbers[j]].parent = numbers[rig[j].parent];
  }
  return joints;
}

nb::tuple skeleton_of(const Codec& codec) {
  std::vector<std::string> names;
  std::vector<int> parents;
  std::vector<float> offsets;
  for (const Joint& joint : joints_in_order(Tokenizer::impl(codec)->representation)) {
    names.push_back(joint.name);
    parents.push_back(joint.parent);
    offsets.insert(offsets.end(), joint.offset.begin(), joint.offset.end());
  }
  return nb::make_tuple(to_texts(names), parents, to_numpy(Array<float>({std::ssize(names), 3}, offsets)));
}

nb::object code_vectors(const Codec& codec, int64_t index) {
  const Network& network = *Network::impl(codec.model());
  const Quantizer& quantizer = network.quantizer;
  if (index < 0 || index >= std::ssize(network.info.codes))
    fail("expected a level from 0 to ", network.info.codes.size() - 1, ", found ", index);
  Array<float> vectors({network.info.codes[index], quantizer.width});
  if (network.is_path_column(index)) return to_numpy(std::move(vectors));
  const PackedLevel& level = quantizer.levels[network.body_levels_in(index)];
  for (int32_t id = 0; id < level.size(); ++id) {
    std::vector<float> gains(quantizer.groups, 1);
    level.subtract(id, -1, vectors.row(id).data(), gains.data());
  }
  return to_numpy(std::move(vectors));
}

nb::object latents_of(const Codec& codec, const Input<int32_t>& input) {
  return to_numpy(without_gil([&] {
    const Tokens tokens =
        body_tokens(*Network::impl(codec.model()), Tokenizer::impl(codec)->accept(copy_of(input)).tokens);
    const Quantizer& quantizer = Network::impl(codec.model())->quantizer;
    Array<float> latents({tokens.rows(), quantizer.width});
    if (const std::optional<JumpCodes>& jumps = Network::impl(codec.model())->jumps) {
      latents_after_jumps(*jumps, quantizer, tokens.values(), tokens.row_size(), latents.data());
      return latents;
    }
    ThreadPool own_thread(1);
    QuantizerStream(quantizer, tokens.row_size()).decode(tokens.data(), tokens.rows(), own_thread, latents.data());
    return latents;
  }));
}

/// All of the model that encoding and decoding feature frames need.
ModelFile inference_file(const Codec& codec) {
  const Graph& graph = *Network::impl(codec.model());
  ModelFile file = describe_graph(graph);
  file.description.update({{"task", "codec"},
                           {"arch", graph.info.arch},
                           {"features", graph.info.features},
                           {"latent_width", graph.latent_width},
                           {"representation", Tokenizer::impl(codec)->representation.features->to_json()}});
  const auto add = [&](const std::string& name, Array<float> tensor) {
    if (tensor.size() > 0) file.tensors[name] = std::move(tensor);
  };
  const auto row = [](const auto& values) {
    return Array<float>({std::ssize(values)}, {values.begin(), values.end()});
  };
  for (const auto* operations : {&graph.encoder, &graph.decoder}) {
    for (const Operation& operation : *operations) {
      if (const auto* conv = std::get_if<Convolution>(&operation)) {
        add(conv->name + ".weight", conv->weight);
        add(conv->name + ".bias", conv->bias);
      }
    }
  }
  for (const Level& level : graph.levels) {
    add(level.codes_name, level.codes);
    add(level.name + ".columns", row(level.columns));
    add(level.name + ".scale", {{1}, {level.scale}});
    add(level.name + ".gains", row(level.gains));
    if (level.predictor) write_predictor(level.name + ".predictor", *level.predictor, file.tensors);
  }
  add(kMeanTensor, row(graph.mean));
  add(kScaleTensor, row(graph.scale));
  return file;
}

/// The description and the tensors, as a model file has them.
nb::tuple graph_of(const Codec& codec) {
  ModelFile file = inference_file(codec);
  nb::dict tensors;
  for (auto& [name, tensor] : file.tensors) tensors[to_text(name)] = to_numpy(std::move(tensor));
  return nb::make_tuple(json_text(file.description), tensors);
}

/// What encoding does to a batch of arrays, [batch, frames, ...], before the network: [batch, model frames, features].
nb::object extract_arrays(const Representation& representation, const Input<float>& batch) {
  Array<float> frames = without_gil([&] { return representation.features->extract({copy_of(batch)}).frames; });
  const auto items = static_cast<int64_t>(batch.shape(0));
  frames.reshape({items, frames.rows() / items, frames.row_size()});
  return to_numpy(std::move(frames));
}

/// What decoding does after the network, to frames of shape [frames, features].
nb::object restore_arrays(const Representation& representation, const Input<float>& input) {
  const Array<float> frames = copy_of(input);
  const Features& features = *representation.features;
  return to_numpy(
      without_gil([&] { return features.restore(frames, {{frames.rows()}, 1 / features.fps()}, {}).values; }));
}

nb::tuple feature_frames(const Codec& codec, const Path& path) {
  std::vector<std::string> warnings;
  Array<float> frames = without_gil([&] {
    const Tokenizer& tokenizer = *Tokenizer::impl(codec);
    EncodeState clip = in_file(path, [&] {
      return prepare(tokenizer, read_clip(path, {.usual_key = tokenizer.representation.source.key}), {},
                     TokenForm::kBare);
    });
    append_texts(clip.extracted.warnings, &warnings);
    return std::move(clip.extracted.frames);
  });
  return nb::make_tuple(to_numpy(std::move(frames)), to_texts(warnings));
}

/// Returns the warnings and the errors.
nb::tuple encode_folder(const Codec& codec, const Path& model, const Path& clips, const Path& output,
                        const EncodeOptions& options, const std::string& only) {
  std::vector<std::string> lines;
  std::vector<std::string> errors;
  without_gil([&] {
    const Tokenizer& tokenizer = *Tokenizer::impl(codec);
    const Logger logger{.warn = [&](const std::string& line) { lines.push_back(line); }};
    Plan plan = plan_encoding(tokenizer.representation.source, {{clips}, output / "", "npy", logger, "", only}, false);
    apply_run_splits(model, plan.jobs);
    encode_files({tokenizer, *make_cpu_engine(tokenizer.model)}, plan.jobs, options, plan.folder);
    WarningLog warnings;
    for (const Job& job : plan.jobs) {
      std::vector<Warning> own = job.warnings;
      std::erase_if(own, [](const Warning& warning) { return warning.kind == Warning::Kind::kMatched; });
      warnings.add(job.input, own);
      if (!job.error.empty()) errors.push_back(job.error);
    }
    for (const std::string& line : warnings.lines()) logger.warn(line);
  });
  return nb::make_tuple(to_texts(lines), to_texts(errors));
}

nb::tuple view(const Codec& codec, const std::vector<std::string>& names, const std::vector<Input<int32_t>>& clips) {
  ClipGrid grid(clips.size());
  const std::string page = without_gil([&] {
    const Tokenizer& tokenizer = *Tokenizer::impl(codec);
    const SampleOptions options;
    const SampleReader reader(tokenizer, options);
    for (size_t i = 0; i < clips.size(); ++i) {
      DecodeBatch batch = in_file(names.at(i), [&] { return unpack(tokenizer, copy_of(clips[i]), {}); });
      for (const Sample& sample : reader.decode(std::move(batch), names[i])) grid.add(sample);
    }
    return page_text(grid.contents());
  });
  return nb::make_tuple(to_text(page), to_texts(grid.omissions()));
}

}  // namespace

void bind_model_parts(nb::module_& module, nb::class_<Codec>& type) {
  type.def("skeleton", skeleton_of).def("code_vectors", code_vectors).def("latents", latents_of).def("graph", graph_of);
  type.def("feature_frames", feature_frames).def("encode_folder", encode_folder).def("view", view);
  type.def("graph_bytes", [](const Codec& codec) {
    const std::string bytes = model_file_bytes(inference_file(codec));
    return nb::bytes(bytes.data(), bytes.size());
  });
  type.def("path_columns", [](const Codec& codec) {
    const std::optional<PathCodebooks>& path = Network::impl(codec.model())->path;
    return path ? path->columns : std::vector<int64_t>();
  });
  bind_path_coder(module);
  bind_jump_coder(module);
  type.def("is_for_actions",
           [](const Codec& codec) { return Tokenizer::impl(codec)->representation.actions != nullptr; });
  nb::class_<Representation>(module, "Representation")
      .def_static("parse", [](const std::string& json) { return representation_from_json(parse_json(json)); })
      .def("extract_arrays", extract_arrays)
      .def("restore_arrays", restore_arrays);
  module.def("model_bytes", [](const Path& source, Weights weights, const Path& stats) {
    const ModelFile file = without_gil([&] { return open_model_file(source, {weights, stats}); });
    const std::string bytes = model_file_bytes(file);
    return nb::make_tuple(nb::bytes(bytes.data(), bytes.size()), Model::from_bytes(bytes).info().hash);
  });
  module.def("write_output", [](const Path& path, const nb::bytes& bytes, bool force) {
    OutputGuard(force).write(path, {bytes.c_str(), bytes.size()});
  });
  module.def("write_model", [](const nb::dict& contents, bool force) {
    std::map<fs::path, std::string> files;
    for (const auto [path, value] : contents) {
      const auto bytes = nb::cast<nb::bytes>(value);
      files[nb::cast<Path>(path)] = {bytes.c_str(), bytes.size()};
    }
    OutputGuard(force).write_model(files);
  });
  module.def("usable_cpus", &platform::usable_cpus);
  module.def("read_ktk_tokens", [](const Path& path) {
    return to_numpy(
        without_gil([&] { return in_file(path, [&] { return parse_ktk(MappedFile(path).bytes()).tokens; }); }));
  });
}

}  // namespace kinetok::python
