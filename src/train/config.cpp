#include "train/config.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "base/limits.h"
#include "train/config_values.h"
#include "train/presets.h"

namespace kinetok::train {
namespace {

/// The one list of keys.
std::vector<Key> keys_of(Config& c) {
  KeyList list;
  KeyKind& kind = list.kind;
  const auto add = [&](const char* name, auto& field, const char* help, const Allowed& allowed = {}) {
    list.add(name, field, help, allowed);
  };
  const Allowed count{1, 1e9};

  kind = KeyKind::kModel;
  add("arch", c.arch, "the architecture", {.choices = {"temporal_vertex", "strided", "mask", "lift"}});
  add("output_emb_width", c.output_emb_width, "latent width", {1, 16384});
  add("code_dim", c.code_dim, "codes in each level", {1, limits::kCodes});
  add("depth", c.depth, "residual levels", {1, limits::kLevels});
  add("quantizer", c.quantizer, "ema, dot, cosine, lfq or fsq", {.choices = {"ema", "dot", "cosine", "lfq", "fsq"}});
  add("code_width", c.code_width, "latent values that each level takes, the last repeating; by default all",
      {1, 16384});
  add("fsq_levels", c.fsq_levels, "for fsq, in place of code_dim: the levels of each value", {2, 1024});
  add("groups", c.groups, "latent groups, each with depth levels of its own", {1, limits::kLevels});
  add("code_gains", c.code_gains, "each code also scales the later levels");
  add("stride", c.stride, "for strided: frames in a step; by default 0.4 s, and at most 16", {1, 256});
  add("hidden_width", c.hidden_width, "for strided: channels at the frame rate", {1, 16384});
  add("encoder_blocks", c.encoder_blocks, "for strided: residual blocks", {0, 256});
  add("decoder_blocks", c.decoder_blocks, "for strided: residual blocks", {0, 256});
  add("init", c.init, "for strided: random, or pca to fit the linear layers to the data",
      {.choices = {"random", "pca"}});
  add("freeze_basis", c.freeze_basis, "the layers that pca fits stay as they are");
  add("nb_joints", c.nb_joints, "features in a frame; checked against the data", count);

  kind = KeyKind::kFeatures;
  add("unit_mm", c.rig.unit_mm, "millimetres per file unit; detected", {1e-9, 1e9});
  add("up_axis", c.rig.up_axis, "x, y or z; detected", {.choices = {"x", "y", "z"}});
  add("root_joint", c.rig.root_joint, "the joint that travels; detected");
  add("position_channels", c.rig.position_channels, "replace OFFSET, or add to it; detected",
      {.choices = {"replace", "add"}});
  add("fps", c.rig.fps, "the model's frame rate; for arrays, theirs", {limits::kMinFps, limits::kMaxFps});
  add("skip_frames", c.rig.skip_frames, "calibration frames that open each clip; detected", {0, limits::kFrames});
  add("joint_weights", c.rig.joint_weights, "factors by name pattern, as '*Finger*=20,Head=2'", {1e-3, 1e6});
  add("parts", c.rig.parts, "joints with levels of their own, as 'LeftHand*=8,RightHand*'",
      {.least = 0, .most = limits::kLevels, .implied = 0});
  add("data_format", c.data_format, "pose or face, for an audio2photoreal folder", {.choices = {"pose", "face"}});
  add("add_frame_cond", c.add_frame_cond, "1 keeps every 30th frame of an array", {0, 1});
  add("key", c.key, "the array to read from each .npz");
  add("skip_bad", c.skip_bad, "go on without the files that cannot be used");

  kind = KeyKind::kTraining;
  add("max_seq_length", c.max_seq_length, "frames in a window", {1, 1e6});
  add("batch_size", c.batch_size, "windows for each rank", {1, 1e6});
  add("grad_accum", c.grad_accum, "batches in each step", {1, 1e4});
  add("grad_clip", c.grad_clip, "the largest gradient norm; 0 for none");
  add("lr", c.lr, "AdamW's learning rate", {0, 1e30});
  add("weight_decay", c.weight_decay, "AdamW's weight decay");
  add("warm_up_iter", c.warm_up_iter, "steps of linear warm-up", {0, 1e9});
  add("total_iter", c.total_iter, "steps after the warm-up", count);
  add("lr_schedule", c.lr_schedule, "steps (see lr_scheduler), or cosine down to gamma * lr",
      {.choices = {"steps", "cosine"}});
  add("lr_scheduler", c.lr_scheduler, "steps after the warm-up at which the rate is multiplied by gamma");
  add("gamma", c.gamma, "see lr_schedule");
  add("commit", c.commit, "weight of the commitment loss");
  add("commit_all_levels", c.commit_all_levels, "every level's commitment trains the encoder, not just the first's");
  add("loss", c.loss, "smooth_l1, or distance for how far the body moves", {.choices = {"smooth_l1", "distance"}});
  add("drift_weight", c.drift_weight, "in distance and pca: of the root's path, against the pose", {1e-3, 1e3});
  add("height_weight", c.height_weight, "and of the root's height", {1e-3, 1e3});
  add("lfq_entropy", c.lfq_entropy, "weight of lfq's entropy loss, against its commitment");
  add("level_dropout", c.level_dropout, "share of windows that train with fewer levels", {0, 1});
  add("mirror", c.mirror, "swap left and right in half of the windows, if the rig is symmetric");
  add("mix", c.mix, "share of windows that are blended with another", {0, 1});
  add("fit_windows", c.fit_windows, "windows that pca and the first codes are fitted to", count);
  add("loss_vel", c.loss_vel, "weight of the loss on differences between frames");
  add("codebook_decay", c.codebook_decay, "of the codebooks' moving averages", {0, 1});
  add("dead_code_ratio", c.dead_code_ratio, "replace a code below this share of even use; 0 for never", {0, 1});
  add("kmeans_iters", c.kmeans_iters, "rounds of k-means at the start", {0, 1e4});
  add("kmeans_samples", c.kmeans_samples, "vectors for each code that k-means gathers", {1, 1024});
  add("ema_decay", c.ema_decay, "of the averaged weights", {0, 1});
  add("ema_device", c.ema_device, "where the averaged weights live: model or cpu", {.choices = {"model", "cpu"}});
  add("seed", c.seed, "decides the first weights, the windows and every draw", {0, 4294967295.0});
  add("device", c.device, "cpu or cuda", {.choices = {"cpu", "cuda"}});
  add("precision", c.precision, "fp32 or bf16", {.choices = {"fp32", "bf16"}});
  add("print_iter", c.print_iter, "steps between log lines", count);
  add("eval_iter", c.eval_iter, "steps between validations", count);
  add("save_iter", c.save_iter, "steps between checkpoints; by default eval_iter", count);

  kind = KeyKind::kLocal;
  add("data_root", c.data_root, "the folder of clips, or one clip");
  add("val_root", c.val_root, "clips to validate on; by default a tenth is held out");
  add("out_dir", c.out_dir, "the run folder");
  add("cache_dir", c.cache_dir, "keep the feature cache here, for later runs too");
  add("stats", c.stats, "take the mean and scale from this file or folder");
  add("skeleton", c.skeleton, "a BVH file with the bone lengths of AMASS-style clips");
  add("resume_pth", c.resume_pth, "a model or checkpoint whose weights a new run starts from");
  add("threads", c.threads, "for each rank; 0 shares the CPUs out", {0, 4096});
  add("dist_timeout", c.dist_timeout, "seconds to wait for other ranks", {1, 1e6});
  add("dataname", c.dataname, "a label");
  add("dataset", c.dataset, "a label");

  c.mask.add_keys(list);
  c.lift.add_keys(list);
  return std::move(list.keys);
}

Json keys_to_json(Config config, std::optional<KeyKind> kind) {
  Json json = Json::object();
  for (const Key& key : keys_of(config)) {
    if (key.kind == kind.value_or(key.kind)) json[key.name] = key.write();
  }
  return json;
}

}  // namespace

double Config::learning_rate(int64_t step) const {
  if (step <= warm_up_iter) return lr * static_cast<double>(step) / static_cast<double>(warm_up_iter);
  const int64_t done = step - warm_up_iter - 1;
  if (lr_schedule == "cosine") {
    const double phase = std::numbers::pi * static_cast<double>(done) / static_cast<double>(total_iter);
    return lr * std::lerp(gamma, 1.0, (1 + std::cos(phase)) / 2);
  }
  return lr *
         std::pow(gamma, std::ranges::count_if(lr_scheduler, [&](int64_t milestone) { return done >= milestone; }));
}

CorpusOptions Config::corpus_options() const {
  CorpusOptions options;
  options.data_root = data_root;
  options.val_root = val_root;
  options.rig = rig;
  options.frame_step = frame_step();
  options.skip_bad = skip_bad;
  options.data_format = data_format;
  options.key = key;
  options.stats = stats;
  options.skeleton = skeleton;
  return options;
}

void set_keys(Config& config, const Json& values) {
  const std::vector<Key> keys = keys_of(config);
  const Json defaults = to_json({});
  for (const auto& [typed, value] : values.items()) {
    std::string name = typed;
    std::ranges::replace(name, '-', '_');
    const auto key = std::ranges::find(keys, name, &Key::name);
    if (key == keys.end()) {
      std::vector<std::string> names{"config", "resume", "nproc"};
      for (const Key& known : keys) names.push_back(known.name);
      fail_usage("unknown key ", quote(typed), "; did you mean ", quote(nearest_word(name, names)), "?");
    }
    try {
      key->read(value.is_null() || value == "null" || value == "None" ? defaults[name] : value);
    } catch (const Error& error) {
      fail_usage(name, ": ", error.what());
    }
  }
  if (config.add_frame_cond.value_or(0) != 0 && config.add_frame_cond != 1.0)
    fail_usage("add_frame_cond: expected 0, 1 or null");
}

Json parse_flags(const std::vector<std::string>& words) {
  const Json defaults = to_json({});
  Json values = Json::object();
  for (size_t i = 0; i < words.size();) {
    const std::string& flag = words[i++];
    if (!flag.starts_with("--")) fail_usage("expected a flag such as --data_root, found ", quote(flag));
    const size_t equals = std::min(flag.find('='), flag.size());
    std::string name = flag.substr(2, equals - 2);
    std::ranges::replace(name, '-', '_');
    std::vector<std::string> given;
    if (equals < flag.size()) given.push_back(flag.substr(equals + 1));
    while (i < words.size() && !words[i].starts_with("--")) given.push_back(words[i++]);

    const Json usual = defaults.value(name, Json(false));  // `set_keys` reports an unknown key
    if (given.empty() && usual.is_boolean()) given.emplace_back("true");
    if (given.size() != 1 && !usual.is_structured() && defaults.contains(name)) {
      fail_usage("--", name, " takes one value; found ", given.size());
    }
    values[name] = join(given, ",");
  }
  return values;
}

Json read_config(const std::string& preset_or_file) {
  std::vector<std::string> names;
  for (const auto& [name, text] : kPresets) {
    if (name == preset_or_file) return parse_json(text);
    names.emplace_back(name);
  }
  std::error_code ignored;
  if (!fs::exists(preset_or_file, ignored)) {
    fail_usage("--config ", preset_or_file, ": there is no such file or preset; the presets are ", join(names, ", "));
  }
  return in_file(preset_or_file, [&] {
    Json values = parse_json(MappedFile(preset_or_file).bytes());
    if (!values.is_object()) fail("expected an object of keys and values");
    try {
      Config trial;
      set_keys(trial, values);
    } catch (const UsageError& error) {
      fail_usage(preset_or_file, ": ", error.what());
    }
    return values;
  });
}

Json to_json(const Config& config) { return keys_to_json(config, std::nullopt); }

Json to_json(const Config& config, KeyKind kind) { return keys_to_json(config, kind); }

std::string keys_help() {
  Config defaults;
  std::string text = "Keys, in a config file or as --KEY VALUE (presets change some of these defaults):\n";
  for (const Key& key : keys_of(defaults)) {
    const Json value = key.write();
    text += concat("  ", key.name, std::string(20 - key.name.size(), ' '), key.help,
                   value.empty() ? "" : " [" + json_text(value) + "]", "\n");
  }
  text += "Presets:";
  for (const auto& [name, preset] : kPresets) text += concat(" ", name);
  return text + "\n";
}

}  // namespace kinetok::train
