#include "tasks/mask/instance_map.h"

#include <algorithm>
#include <bitset>

#include "base/fail.h"

namespace kinetok::masks {
namespace {

constexpr size_t kMostInstances = 65'535;
/// With fewer values than this, thin regions are taken as thin objects and not as the edge of one.
constexpr size_t kFewestEdgeValues = 4;

/// Image optimisers turn greys into a palette in any order. Its indices then mean nothing, and its greys do.
void undo_grey_palette(Png& image) {
  std::bitset<256> used;
  for (const uint8_t index : image.bytes) used.set(index);
  std::bitset<256> greys;
  for (size_t index = 0; index < used.size(); ++index) {
    const auto [red, green, blue, alpha] = image.palette[index];
    if (!used[index]) continue;
    if (red != green || red != blue || alpha != 255 || greys[red]) return;
    greys.set(red);
  }
  for (uint8_t& value : image.bytes) value = image.palette[value][0];
  image.palette.clear();
}

}  // namespace

InstanceMap::InstanceMap(Png image, const PixelOptions& options)
    : image_(std::move(image)), background_(options.background) {
  if (!image_.palette.empty() && background_.empty()) undo_grey_palette(image_);
  const bool is_shape = survey_channels();
  guessed_soft_ = find_objects() && options.meaning.empty();
  if (guessed_soft_ || options.meaning == "soft" || (options.meaning.empty() && is_shape)) {
    PixelBox bounds;
    for (int64_t y = 0; y < height(); ++y) {
      for (int64_t x = 0; x < width(); ++x) {
        if (coverage(y * width() + x) >= 128) bounds.include({y, x, y + 1, x + 1});
      }
    }
    if (bounds.empty()) {
      fail("the mask is empty: read as a soft mask, no pixel is half covered",
           objects_.empty() ? "" : "; if each value is an object, pass --pixels instances");
    }
    objects_ = {{kSoft, bounds}};
  }
  if (objects_.empty()) fail("the mask is empty: every pixel is background");
  if (objects_.size() > kMostInstances) fail("the image has more than ", kMostInstances, " values; expected a mask");
}

bool InstanceMap::survey_channels() {
  const bool plain = image_.channels == 1 && image_.palette.empty();
  const int64_t pixels = plain ? 0 : height() * width();
  for (int64_t i = 0; i < pixels && image_.channels >= 3 && grey_; ++i) {
    grey_ = pixel(i).alpha == 0 ||
            (image_.sample(i, 0) == image_.sample(i, 1) && image_.sample(i, 0) == image_.sample(i, 2));
  }
  bool transparent = false;
  int64_t first_value = kNothing;
  bool one_value = true;
  for (int64_t i = 0; i < pixels; ++i) {
    const auto [value, alpha] = pixel(i);
    transparent |= alpha == 0;
    if (alpha == 0) continue;
    top_alpha_ = std::max(top_alpha_, alpha);
    if (first_value == kNothing) first_value = value;
    one_value &= value == first_value;
  }
  cut_out_ = transparent && first_value != kNothing;
  // A shape on a transparent ground is an object, even if it is black.
  if (background_.empty() && !(cut_out_ && one_value)) background_ = {0};
  return cut_out_ && one_value;
}

InstanceMap::Pixel InstanceMap::pixel(int64_t index) const {
  int64_t value = image_.sample(index, 0);
  if (!image_.palette.empty()) return {value, image_.palette[value][3]};
  if (!grey_) value = (value << image_.bits | image_.sample(index, 1)) << image_.bits | image_.sample(index, 2);
  return {value, image_.channels % 2 == 0 ? image_.sample(index, image_.channels - 1) : image_.full_scale()};
}

int64_t InstanceMap::owner(int64_t index) const {
  const auto [value, alpha] = pixel(index);
  return (cut_out_ && alpha == 0) || std::ranges::find(background_, value) != background_.end() ? kNothing : value;
}

uint8_t InstanceMap::coverage(int64_t index) const {
  const int64_t full = image_.full_scale();
  int64_t level = image_.sample(index, 0);
  if (!image_.palette.empty()) level = image_.palette[level][0];
  if (background_.size() == 1 && background_[0] == full) level = full - level;  // dark on white
  if (cut_out_) return static_cast<uint8_t>((pixel(index).alpha * 255 + top_alpha_ / 2) / top_alpha_);
  return static_cast<uint8_t>((level * 255 + full / 2) / full);
}

bool InstanceMap::find_objects() {
  struct Tally {
    PixelBox bounds;
    int64_t pixels = 0;
    int64_t inner = 0;  // that have the same value to their left and above them
  };
  std::map<int64_t, Tally> tallies;
  std::vector<int64_t> above(width(), kNothing);
  for (int64_t y = 0; y < height() && tallies.size() <= kMostInstances; ++y) {
    int64_t left = kNothing;
    Tally* tally = nullptr;
    for (int64_t x = 0; x < width(); ++x) {
      const int64_t value = owner(y * width() + x);
      if (value != kNothing) {
        if (tally == nullptr || value != left) tally = &tallies[value];
        tally->bounds.include({y, x, y + 1, x + 1});
        tally->pixels += 1;
        tally->inner += static_cast<int>(value == left && value == above[x]);
      }
      left = above[x] = value;
    }
  }
  size_t thin = 0;
  for (const auto& [value, tally] : tallies) {
    objects_[value] = tally.bounds;
    thin += static_cast<size_t>(4 * tally.inner < tally.pixels);
  }
  return image_.palette.empty() && tallies.size() >= kFewestEdgeValues && 4 * thin >= 3 * tallies.size();
}

Array<uint8_t> InstanceMap::window(int64_t value, const PixelBox& box) const {
  Array<uint8_t> window({box.height(), box.width()});
  uint8_t* out = window.data();
  for (int64_t y = box.top; y < box.bottom; ++y) {
    for (int64_t index = y * width() + box.left; index < y * width() + box.right; ++index) {
      *out++ = value == kSoft ? coverage(index) : (owner(index) == value ? 255 : 0);
    }
  }
  return window;
}

}  // namespace kinetok::masks
