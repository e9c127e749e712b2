#pragma once

#include <map>
#include <vector>

#include "scene/camera_file.h"

namespace kinetok::lift {

/// What lifting needs of a camera. Its position drops out of poses that are relative to their root.
struct ViewCamera {
  Quat world_to_view;
  std::optional<scene::ImageSize> size;
};

/// The cameras that filmed world-space poses: one list for all subjects, or one for each.
class ViewCameras {
 public:
  /// A camera file, or a list of VideoPose3D's cameras, or an object that has one of these for each subject.
  explicit ViewCameras(std::string_view bytes);

  /// Throws if the subject has none.
  const std::vector<ViewCamera>& of(const std::string& subject) const;

 private:
  std::vector<ViewCamera> shared_;
  std::map<std::string, std::vector<ViewCamera>> by_subject_;
};

}  // namespace kinetok::lift
