// The functions of the core's public types that read files, or formats that the core does not know.
#include "clip_io/clip_formats.h"
#include "codec/open.h"
#include "conversion/bind_figure.h"
#include "conversion/retarget_figure.h"
#include "files/model_paths.h"
#include "live/c_calls.h"

namespace kinetok {
namespace {

RigBinding binding_of(const Figure& figure, const RigBinding::JointNames& joint_map) {
  std::vector<std::string> names(figure.skeleton().size());
  std::ranges::transform(figure.skeleton(), names.begin(), &Joint::name);
  return NamedRig::wrap({std::move(names), bind_target(figure, joint_map)});
}

}  // namespace

Model Model::load(const std::filesystem::path& path, Weights weights) {
  const fs::path file = model_path(path);
  return in_file(file, [&] { return from_bytes(MappedFile(file).bytes(), weights); });
}

RigBinding RigBinding::open(const std::filesystem::path& rig, const JointNames& joint_map) {
  const Figure figure = read_rig(rig);
  return in_file(rig, [&] { return binding_of(figure, joint_map); });
}

RigBinding RigBinding::from_bytes(std::string_view bytes, std::string_view extension, const JointNames& joint_map) {
  return binding_of(figure_of(parse_rest_pose(bytes, extension), {}), joint_map);
}

extern "C" KINETOK_API kinetok_status kinetok_model_open(const char* source, kinetok_model** model) {
  return c_create(model, [&] {
    const std::string_view name = source != nullptr ? source : "";
    const fs::path path = source != nullptr ? fs::path(std::u8string(name.begin(), name.end())) : shipped_model();
    const ModelFile file = open_model_file(path);
    return new kinetok_model{in_file(path, [&] { return HumanoidModel::from(file); })};
  });
}

}  // namespace kinetok
