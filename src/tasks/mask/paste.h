#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tasks/mask/grid.h"

/// From the network's output to images.
namespace kinetok::masks {

struct PlacedObject {
  std::string label;
  PixelBox box;
  std::optional<PixelRuns> mask;  // absent for a box alone
};

/// Resizes a grid of scores to `box`, and sets the pixels of the image where they are positive.
PixelRuns pasted(const Array<float>& scores, const PixelBox& box, int64_t height, int64_t width);

/// One object is white on black. Several are an instance map, with values from 1 on, and smaller objects in front.
/// A box alone is drawn filled, behind every mask.
std::string objects_png(const std::vector<PlacedObject>& objects, int64_t height, int64_t width);

std::string objects_coco(const std::vector<PlacedObject>& objects, const std::string& image, int64_t height,
                         int64_t width);

}  // namespace kinetok::masks
