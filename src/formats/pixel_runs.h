#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kinetok {

namespace limits {
constexpr int64_t kImageSide = 65'535;
constexpr int64_t kImagePixels = 1 << 27;
constexpr int64_t kOutlineCrossings = 1 << 22;  // of one mask's polygons with columns of pixels
}  // namespace limits

/// Throws if the image has no pixels, or passes the limits.
void check_image_size(int64_t height, int64_t width);

/// A binary mask. Pixels are numbered down the columns, as COCO numbers them: x * height + y.
struct PixelRuns {
  struct Run {
    int64_t begin = 0;
    int64_t end = 0;

    bool operator==(const Run&) const = default;
  };

  int64_t height = 0;
  int64_t width = 0;
  std::vector<Run> runs;  // of set pixels, in order; they neither touch nor are empty

  /// Sets [begin, end). No earlier call may have had a larger `begin`.
  void add(int64_t begin, int64_t end);
  int64_t area() const;

  bool operator==(const PixelRuns&) const = default;
};

/// COCO's plain run-length form: lengths of unset and set pixels in turn, which must add up to the image.
PixelRuns runs_from_counts(std::span<const int64_t> counts, int64_t height, int64_t width);

/// COCO's compressed form.
PixelRuns parse_rle(std::string_view text, int64_t height, int64_t width);
std::string rle_text(const PixelRuns& mask);

/// The union of polygons, each as x, y, x, y... It sets the same pixels as pycocotools.
PixelRuns fill_polygons(const std::vector<std::vector<double>>& polygons, int64_t height, int64_t width);

}  // namespace kinetok
