#include "codec/tokenizer.h"

#include <algorithm>
#include <cmath>

#include "base/hash.h"
#include "base/limits.h"
#include "bitstream/body_changes.h"
#include "bitstream/root_track.h"
#include "codec/bounded.h"
#include "codec/open.h"
#include "conversion/bind_clip.h"
#include "features/skeleton_features.h"
#include "files/model_paths.h"
#include "foreign_models/momask.h"
#include "motion/features/convention_check.h"
#include "motion/features/foot_lock.h"
#include "motion/humanml/humanml.h"
#include "runtime/network.h"

namespace kinetok {
namespace {

/// A `.ktk` file leaves names and parents to the model.
void name_joints(const Skeleton& rig, const std::vector<std::string>& own_names, Skeleton& skeleton) {
  if (!own_names.empty() && own_names.size() != rig.size())
    fail("it names ", own_names.size(), " joints; the model has ", rig.size());
  if (skeleton.size() != rig.size())
    fail("its skeleton has ", skeleton.size(), " joints; the model's has ", rig.size());
  for (size_t j = 0; j < rig.size(); ++j) {
    skeleton[j].name = own_names.empty() ? rig[j].name : own_names[j];
    skeleton[j].parent = rig[j].parent;
  }
}

void check_tokens(const Model& model, const Tokens& tokens) {
  const Network& network = *Network::impl(model);
  if (tokens.shape().size() != 2 || tokens.size() == 0 || tokens.row_size() > std::ssize(network.info.codes)) {
    fail("expected tokens of shape [steps, levels] with 1 to ", network.info.codes.size(), " levels, found ",
         shape_text(tokens.shape()));
  }
  network.check_tokens(tokens.values(), tokens.row_size());
}

}  // namespace

Tokens first_levels(const Tokens& tokens, int64_t levels) {
  Tokens kept({tokens.rows(), levels});
  for (int64_t step = 0; step < tokens.rows(); ++step)
    std::ranges::copy(tokens.row(step).first(levels), kept.row(step).begin());
  return kept;
}

Tokenizer Tokenizer::from(const ModelFile& file, const Measure& measure) {
  Tokenizer tokenizer{Network::build(file)};
  tokenizer.representation = representation_from_json(file.description.at("representation"), measure);
  if (tokenizer.representation.features->width() != tokenizer.model.info().features) {
    fail("the representation has ", tokenizer.representation.features->width(), " features, and the network ",
         tokenizer.model.info().features);
  }
  tokenizer.locks_feet = file.description.value("foot_lock", Json()) == true;
  if (file.description.value("assumed", Json()).is_string()) tokenizer.assumed = file.description["assumed"];
  tokenizer.statistics_warning = statistics_warning_for(file);
  return tokenizer;
}

Tokenizer Tokenizer::with_options(const ModelFile& file, const OpenOptions& options) {
  if (!std::isfinite(options.unit_mm) || options.unit_mm < 0)
    fail_usage("expected a positive unit_mm, found ", options.unit_mm);
  Measure measure;
  if (options.unit_mm > 0) measure.unit_mm = options.unit_mm;
  Tokenizer tokenizer = from(file, measure);
  if (options.foot_lock == true && !tokenizer.representation.has_skeleton())
    fail_usage("--foot_lock needs a skeleton, and the model is for ", tokenizer.representation.features->summary());
  tokenizer.options = options;
  tokenizer.locks_feet = options.foot_lock.value_or(tokenizer.locks_feet);
  return tokenizer;
}

Tokenizer Tokenizer::open(const fs::path& source, const OpenOptions& options) {
  ModelFile file = open_model_file(source, options);
  Tokenizer tokenizer = in_file(source, [&] { return with_options(file, options); });
  tokenizer.source = fs::absolute(source_file(source));
  if (tokenizer.source.filename() == kBestCheckpoint || tokenizer.source.filename() == kLastCheckpoint)
    tokenizer.checkpoint_model = std::make_shared<const ModelFile>(std::move(file));
  return tokenizer;
}

bool Tokenizer::converts(const Clip& clip) const {
  const auto* arrays = representation.layout_if<ArrayLayout>();
  if (arrays == nullptr || !arrays->humanml || arrays->humanml_joints() != humanml::kJoints) return false;
  const Shape& shape = clip.values.shape();
  return clip.is<Skeleton>() || clip.is<AxisAnglePoses>() ||
         (clip.is<PlainArray>() && shape.size() == 3 && shape[2] == 3);
}

std::shared_ptr<const BoundRig> Tokenizer::body_binding() const {
  const auto* layout = representation.layout_if<PoseLayout>();
  if (layout == nullptr) return nullptr;
  std::call_once(lazy_binding->made, [&] { lazy_binding->binding = bind_model_body(*layout, usual_frame()); });
  return lazy_binding->binding;
}

void Tokenizer::bind_other_rig(Clip& clip, const ConvertOptions& conversion) const {
  if (!representation.has_skeleton() || !has_other_rig(clip, pose_layout()) || !body_binding()) return;
  in_file("another skeleton than the model's", [&] { bind_clip(clip, body_binding(), conversion); });
}

Extracted Tokenizer::extract(const Clip& clip, bool normalized) const {
  if (!normalized) return representation.features->extract(clip);
  Extracted extracted = ArrayFeatures({{representation.features->width()}}).extract(clip);
  extracted.metadata.frame_time = 1 / representation.features->fps();
  return extracted;
}

std::string Tokenizer::root_track(const Extracted& clip, const Array<float>& decoded, double bits_per_second) const {
  if (clip.root.empty() || bits_per_second <= 0) return {};
  return encode_root_track(
      clip.root, representation.features->root_steps(decoded), representation.features->feature_counts(clip.metadata),
      bits_per_second * clip.metadata.seconds(), /*has_path=*/Network::impl(model)->path.has_value());
}

std::vector<int64_t> Tokenizer::step_counts(const ClipMetadata& metadata) const {
  std::vector<int64_t> counts = representation.features->feature_counts(metadata);
  for (int64_t& count : counts) count = (count + model.info().stride - 1) / model.info().stride;
  return counts;
}

Encoded Tokenizer::accept(Ktk ktk) const {
  const ModelInfo& info = model.info();
  if (ktk.model_hash != info.hash) {
    fail("it was encoded with model ", hash_text(ktk.model_hash), ", and this is model ", hash_text(info.hash),
         "; decode it with the model that encoded it");
  }
  if (ktk.tokens.size() > 0) check_tokens(model, ktk.tokens);
  if (ktk.metadata.frames() > limits::kClipValues / info.features)
    fail("it claims ", ktk.metadata.frames(), " frames, which is too many");
  const std::vector<int64_t> counts = step_counts(ktk.metadata);
  if (const int64_t steps = std::accumulate(counts.begin(), counts.end(), int64_t{0});
      ktk.tokens.size() > 0 && steps != ktk.tokens.rows()) {
    fail("expected ", steps, " steps of tokens for its ", ktk.metadata.frames(), " frames, found ", ktk.tokens.rows());
  }
  const Container& container = ktk.metadata.container;
  const std::vector<int64_t>& segments = ktk.metadata.segments;
  if (container.batched && std::ranges::count(segments, segments.front()) != std::ssize(segments)) {
    fail("the clips of its batch differ in length");
  }
  if (container.batched && !representation.is_array()) {
    fail("it holds a batch, which only a model for plain arrays can decode");
  }
  if (ktk.metadata.rig) {
    ClipRig rig = *ktk.metadata.rig;
    rig.model_binding = body_binding();
    if (!rig.model_binding || ktk.metadata.body || !ktk.body_changes.empty() || !ktk.metadata.opening_held.empty() ||
        ktk.metadata.difference != ConventionDifference{})
      fail("it holds a rig of its own, which does not go with its model or its other sections");
    ktk.metadata.rig = std::make_shared<const ClipRig>(std::move(rig));
  }
  if (!ktk.body_changes.empty()) ktk.metadata.body = changed_body(pose_layout().body, ktk.body_changes);
  if (ktk.metadata.body)
    name_joints(pose_layout().body.skeleton, ktk.metadata.difference.names, ktk.metadata.body->skeleton);
  return {std::move(ktk.tokens), std::move(ktk.metadata), std::move(ktk.root_track), std::move(ktk.correction),
          ktk.in_pieces};
}

Encoded Tokenizer::accept(Tokens tokens) const {
  check_tokens(model, tokens);
  const int64_t frames = tokens.rows() * model.info().stride;
  return {std::move(tokens), {{frames}, 1 / representation.features->fps()}};
}

RootPath Tokenizer::root_path(const Encoded& encoded, const Array<float>& decoded, const RootPath& starts) const {
  const std::vector<RootStep> steps = representation.features->root_steps(decoded);
  const std::vector<int64_t> counts = representation.features->feature_counts(encoded.metadata);
  RootPath path;
  if (!steps.empty() && !encoded.root_track.empty()) {
    path = decode_root_track(encoded.root_track, steps, counts, /*has_path=*/Network::impl(model)->path.has_value());
  } else if (!steps.empty()) {
    for (const int64_t count : counts) {
      const RootPlace reached = path.empty() ? RootPlace{} : path.back();
      const RootPath part =
          integrate(std::span(steps).subspan(path.size(), count), starts.empty() ? reached : starts[path.size()]);
      path.insert(path.end(), part.begin(), part.end());
    }
  }
  return path;
}

RootSource Tokenizer::root_source(bool has_root_track) const {
  if (Network::impl(model)->path) return RootSource::kPathTokens;
  return has_root_track ? RootSource::kRootTrack : RootSource::kVelocities;
}

void Tokenizer::lock_feet(Array<float>& decoded, const Encoded& encoded, RootPath& path) const {
  if (!locks_feet) return;
  const ClipMetadata& metadata = encoded.metadata;
  const PoseLayout& layout = pose_layout();
  FootLock lock(layout, metadata.body ? *metadata.body : layout.body, metadata.difference, usual_frame(),
                root_source(!encoded.root_track.empty()), bits_per_second(encoded.tokens.row_size()));
  int64_t frame = 0;
  for (const int64_t count : representation.features->feature_counts(metadata)) {
    lock.reset();
    for (const int64_t end = frame + count; frame < end; ++frame) lock.apply(decoded.row(frame), path[frame]);
  }
}

Clip Tokenizer::restore(const Encoded& encoded, Array<float> decoded, const RootPath& starts) const {
  if (!encoded.correction.empty()) return decode_bounded(*this, encoded);
  RootPath path = root_path(encoded, decoded, starts);
  lock_feet(decoded, encoded, path);
  return representation.features->restore(decoded, encoded.metadata, path);
}

void Tokenizer::check_statistics(std::vector<Warning>& warnings) const {
  if (statistics_warning.empty()) return;
  if (!model.info().has_statistics) fail(statistics_warning);
  warnings.push_back({Warning::Kind::kUnlikeModel, statistics_warning});
}

std::vector<float> Tokenizer::usual_frame() const { return Network::impl(model)->usual_frame(); }

const PoseLayout& Tokenizer::pose_layout() const {
  const auto* found = representation.layout_if<PoseLayout>();
  if (found == nullptr)
    fail("this needs a model trained on BVH clips, and the model is for ", representation.features->summary());
  return *found;
}

std::pair<Body, ConventionDifference> Tokenizer::read_body(const fs::path& clip) const {
  if (clip.empty()) return {pose_layout().body, {}};
  return in_file(clip, [&] {
    const PoseLayout& layout = pose_layout();
    const Clip own = read_clip(clip);
    Body body = body_of(layout, own);
    return std::pair(std::move(body), check_conventions(layout, own.skeleton(), own.values).difference);
  });
}

std::string Tokenizer::preprocessing() const {
  return concat(representation.features->summary(),
                model.info().has_statistics ? "; the model's mean and scale" : "; no statistics",
                assumed.empty() ? "" : "; " + assumed);
}

double Tokenizer::bits_per_second(int64_t levels) const {
  return Network::impl(model)->bits_per_step(levels) * steps_per_second();
}

}  // namespace kinetok
