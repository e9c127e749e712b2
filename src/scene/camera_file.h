#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/json.h"
#include "base/logger.h"
#include "files/file.h"
#include "kinetok/base/array.h"
#include "motion/skeleton/geometry.h"

namespace kinetok::scene {

/// Values per camera, as described in kinetok/scene/cameras.h.
constexpr int64_t kCameraValues = 11;
constexpr int64_t kLongestImageSide = 1 << 15;

struct ImageSize {
  int64_t width = 1;
  int64_t height = 1;

  /// Parses text such as "640x480".
  static ImageSize parse(std::string_view text);
  /// Throws unless both are whole numbers of pixels.
  static ImageSize checked(double width, double height);
  std::string text() const { return concat(width, "x", height); }
  bool operator==(const ImageSize&) const = default;
};

/// One camera. The focal lengths and the centre are fractions of the image's width and height.
struct Camera {
  Transform to_world;
  std::array<double, 2> focal{};
  std::array<double, 2> centre{0.5, 0.5};

  static Camera from(std::span<const float> values);
  void store(std::span<float> values) const;
  /// From world space to the space of images and lifted poses: x to the right, y down and z ahead.
  Transform world_to_view() const;
};

struct CameraFile {
  Array<float> cameras;  // [N, 11], N > 0
  std::optional<ImageSize> size;
  Json others = Json::object();  // a FlashWorld file's other keys, such as its prompt
};

/// Parses FlashWorld's JSON, NeRF's JSON or a `.npy` array. `size` is used if the file gives no image size.
CameraFile parse_cameras(std::string_view bytes, std::optional<ImageSize> size = {}, const Logger& logger = {});
CameraFile cameras_from_json(const Json& json, std::optional<ImageSize> size, const Logger& logger);

/// Writes FlashWorld's JSON. Without a size, the image is written as 1x1.
std::string camera_json_text(const CameraFile& file);

/// The extension chooses between JSON and `.npy`.
std::string camera_file_bytes(const CameraFile& file, std::string_view extension);

}  // namespace kinetok::scene
