#include "tasks/lift/model_file.h"

#include "base/limits.h"
#include "files/model_paths.h"
#include "parsers/pth.h"

namespace kinetok::lift {
namespace {

constexpr const char* kLifterWeightsKey = "model_pos";
constexpr const char* kLifterDescriptionKey = "kinetok";

std::vector<int64_t> point_indices(const Json& list) {
  auto indices = list.get<std::vector<int64_t>>();
  const auto exists = [](int64_t index) { return index >= 0 && index < limits::kJoints; };
  if (!std::ranges::all_of(indices, exists)) fail("expected indices of points, found ", quote(json_text(list)));
  return indices;
}

ModelFile read_pytorch_lifter(std::string_view bytes) {
  Pth pth(bytes);
  const bool nested = std::ranges::count(pth.keys(), kLifterWeightsKey) > 0;
  ModelFile file{describe_lifter({.foreign = true})};
  if (const std::optional<std::string> own = pth.text(kLifterDescriptionKey)) file.description = parse_json(*own);
  for (auto& [name, tensor] : pth.tensors(nested ? kLifterWeightsKey : "")) {
    constexpr std::string_view kWrapper = "module.";  // of DistributedDataParallel
    file.tensors[name.starts_with(kWrapper) ? name.substr(kWrapper.size()) : name] = std::move(tensor);
  }
  if (!file.tensors.contains("expand_conv.weight"))
    fail("expected a lifter's '", kLifterWeightsKey, "', found ", quote(join(pth.keys(), ", ")));
  return file;
}

}  // namespace

Json describe_lifter(const LiftSettings& settings) {
  const LiftDataOptions& data = settings.data;
  Json own{
      {"causal", settings.causal}, {"keypoints", data.keypoints}, {"joints", data.joints}, {"unit_mm", data.unit_mm}};
  if (data.size) own["image_size"] = {{"width", data.size->width}, {"height", data.size->height}};
  if (const auto& symmetry = settings.symmetry) {
    own["symmetry"] = {{"keypoints_left", symmetry->keypoints.left},
                       {"keypoints_right", symmetry->keypoints.right},
                       {"joints_left", symmetry->joints.left},
                       {"joints_right", symmetry->joints.right}};
  }
  return {{"task", "lift"}, {"arch", "lift"}, {"foreign", settings.foreign}, {"lifter", own}};
}

LiftSettings lift_settings(const Json& description) {
  return reading_json("the model's description", [&] {
    if (const auto task = description.at("task").get<std::string>(); task != "lift")
      fail("expected a lifter, found a model for the task ", quote(task));
    const Json& own = description.at("lifter");
    LiftSettings settings{.causal = own.at("causal").get<bool>(),
                          .data = {.keypoints = point_indices(own.at("keypoints")),
                                   .joints = point_indices(own.at("joints")),
                                   .unit_mm = own.at("unit_mm").get<double>()},
                          .foreign = description.at("foreign").get<bool>()};
    if (const auto size = own.find("image_size"); size != own.end())
      settings.data.size = scene::ImageSize::checked(size->at("width").get<double>(), size->at("height").get<double>());
    if (const auto sides = own.find("symmetry"); sides != own.end()) {
      settings.symmetry = {{point_indices(sides->at("keypoints_left")), point_indices(sides->at("keypoints_right"))},
                           {point_indices(sides->at("joints_left")), point_indices(sides->at("joints_right"))}};
    }
    return settings;
  });
}

ModelFile read_lifter_file(const fs::path& source, Weights weights) {
  const fs::path path = model_path(source);
  return in_file(path, [&] {
    const MappedFile file(path);
    const bool ours = extension_of(path) == ".safetensors";
    return exported(ours ? parse_model_file(file.bytes()) : read_pytorch_lifter(file.bytes()), weights);
  });
}

std::string lifter_file_bytes(const ModelFile& file, std::string_view extension) {
  if (extension == ".safetensors") return model_file_bytes(file);
  // VideoPose3D prints the epoch of any checkpoint that it opens.
  return pth_bytes({.dicts = {{kLifterWeightsKey, file.tensors}},
                    .texts = {{"epoch", "0"}, {kLifterDescriptionKey, json_text(file.description)}}});
}

}  // namespace kinetok::lift
