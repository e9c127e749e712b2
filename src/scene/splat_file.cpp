#include "scene/splat_file.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/bytes.h"
#include "base/fail.h"
#include "files/file.h"
#include "parsers/ply_vertices.h"

namespace kinetok::scene {
namespace {

// Columns of a Gaussian.
constexpr int64_t kOpacity = 3;
constexpr int64_t kLengths = 4;
constexpr int64_t kRotation = 7;
constexpr int64_t kColour = 11;

/// Added before the logarithm, so that a flat Gaussian stays finite.
constexpr double kLengthMargin = 1e-8;
/// The logit stored for an opacity of 1, and negated for 0. Its sigmoid is 1 in double precision.
constexpr double kLargestLogit = 40;
constexpr int64_t kRowsInPiece = 1024;

struct SplatProperty {
  std::string name;
  int64_t column;  // -1 for the normals, which are zero
};

/// The standard properties, in order. The file has all of red's higher coefficients, then green's, then blue's.
std::vector<SplatProperty> splat_properties(int64_t width) {
  std::vector<SplatProperty> all{{"x", 0}, {"y", 1}, {"z", 2}, {"nx", -1}, {"ny", -1}, {"nz", -1}};
  const int64_t higher = (width - kColour) / 3 - 1;
  for (int64_t i = 0; i < 3; ++i) all.push_back({concat("f_dc_", i), kColour + i});
  for (int64_t i = 0; i < 3 * higher; ++i)
    all.push_back({concat("f_rest_", i), kColour + 3 * (1 + i % higher) + i / higher});
  all.push_back({"opacity", kOpacity});
  for (int64_t i = 0; i < 3; ++i) all.push_back({concat("scale_", i), kLengths + i});
  for (int64_t i = 0; i < 4; ++i) all.push_back({concat("rot_", i), kRotation + i});
  return all;
}

const char* splat_part(int64_t column) {
  if (column < kOpacity) return "position";
  if (column < kLengths) return "opacity";
  if (column < kRotation) return "scale";
  return column < kColour ? "rotation" : "colour";
}

bool fits_float(double value) { return std::abs(value) <= std::numeric_limits<float>::max(); }

void check_gaussian(std::span<const double> row, int64_t index) {
  const auto refuse = [&](int64_t column, const char* expected) {
    fail("Gaussian ", index, ", column ", column, " (", splat_part(column), "): expected ", expected, ", found ",
         row[column]);
  };
  if (const auto bad = std::ranges::find_if_not(row, fits_float); bad != row.end())
    refuse(bad - row.begin(), "a finite number");
  if (row[kOpacity] < 0 || row[kOpacity] > 1) refuse(kOpacity, "0 to 1 (apply the sigmoid to a logit)");
  for (int64_t column = kLengths; column < kRotation; ++column) {
    if (row[column] < 0) refuse(column, "a length (apply exp to a logarithm)");
  }
}

/// Undoes the activations that a viewer applies.
void deactivate(std::span<double> row, double scale) {
  for (int64_t axis = 0; axis < 3; ++axis) {
    row[axis] *= scale;
    if (!fits_float(row[axis])) fail("a scale of ", scale, " takes positions past what float32 holds");
    row[kLengths + axis] = std::log(row[kLengths + axis] * scale + kLengthMargin);
  }
  row[kOpacity] = std::clamp(std::log(row[kOpacity] / (1 - row[kOpacity])), -kLargestLogit, kLargestLogit);
}

/// Where each column of a Gaussian is among the file's properties.
std::vector<size_t> locate_columns(const std::vector<std::string>& names) {
  const auto count = [&](std::string_view prefix) {
    return std::ranges::count_if(names, [&](const std::string& name) { return name.starts_with(prefix); });
  };
  if (count("f_dc_") == 0) fail("not a file of Gaussian splats: the vertices have no property 'f_dc_0'");
  const int64_t width = kColour + count("f_dc_") + count("f_rest_");
  in_file(concat(width - kColour, " f_dc and f_rest properties"), [&] { return splat_degree(width); });
  std::vector<size_t> places(width);
  for (auto [name, column] : splat_properties(width)) {
    if (column < 0) continue;
    // FlashWorld calls every coefficient f_dc, and keeps them in the array's order.
    if (column >= kColour && count("f_rest_") == 0) name = concat("f_dc_", column - kColour);
    places[column] = std::ranges::find(names, name) - names.begin();
    if (places[column] == names.size()) fail("the vertices have no property '", name, "'");
  }
  return places;
}

}  // namespace

int64_t splat_degree(int64_t width) {
  for (int64_t degree = 0; degree <= 3; ++degree) {
    if (width == kColour + 3 * (degree + 1) * (degree + 1)) return degree;
  }
  fail("a Gaussian of degree 0 to 3 has 14, 23, 38 or 59 values; found ", width);
}

int64_t stream_splats(const Npy& gaussians, const SplatOptions& options,
                      const std::function<void(std::string_view)>& write) {
  if (!fits_float(options.scale) || options.scale <= 0)
    fail_usage("scale: expected a positive number, found ", options.scale);
  if (std::isnan(options.opacity_threshold) || options.opacity_threshold < 0 || options.opacity_threshold > 1)
    fail_usage("opacity_threshold: expected 0 to 1, found ", options.opacity_threshold);
  const Shape& shape = gaussians.shape;
  if (shape.size() != 2 && (shape.size() != 3 || shape.front() != 1))
    fail("expected Gaussians of shape [N, 11 + 3 (degree + 1)^2], found ", shape_text(shape));
  const int64_t rows = shape[shape.size() - 2];
  const int64_t width = shape.back();
  splat_degree(width);
  if (gaussians.fortran_order) {
    const Array<double> ordered = gaussians.to_array<double>();
    return stream_splats({{DType::Kind::kFloat, 8}, shape, false, bytes_of(ordered.values())}, options, write);
  }

  std::vector<double> row(width);
  const auto read = [&](int64_t index, int64_t column, int64_t count) {
    convert_values(gaussians.type, gaussians.data.substr((index * width + column) * gaussians.type.size),
                   std::span(row).subspan(column, count));
  };
  // In float32, where an opacity of 0.7 is not below a threshold of 0.7.
  const auto is_kept = [&] {
    return static_cast<float>(row[kOpacity]) >= static_cast<float>(options.opacity_threshold);
  };
  int64_t kept = rows;
  for (int64_t index = 0; options.opacity_threshold > 0 && index < rows; ++index) {
    read(index, kOpacity, 1);
    if (!is_kept()) --kept;
  }

  std::string header = concat("ply\nformat binary_little_endian 1.0\nelement vertex ", kept, "\n");
  std::vector<int64_t> columns;
  for (const SplatProperty& property : splat_properties(width)) {
    header += concat("property float ", property.name, "\n");
    columns.push_back(property.column < 0 ? width : property.column);
  }
  write(header + "end_header\n");
  row.push_back(0);  // for the normals

  std::vector<float> piece(kRowsInPiece * columns.size());
  for (int64_t first = 0; first < rows; first += kRowsInPiece) {
    float* out = piece.data();
    for (int64_t index = first; index < std::min(rows, first + kRowsInPiece); ++index) {
      read(index, 0, width);
      check_gaussian(row, index);
      if (!is_kept()) continue;
      deactivate(row, options.scale);
      for (const int64_t column : columns) *out++ = static_cast<float>(row[column]);
    }
    write(bytes_of(std::span(piece.data(), out)));
  }
  return kept;
}

template <class T>
Array<T> parse_splats(std::string_view bytes) {
  Array<T> gaussians;
  std::vector<size_t> places;
  std::vector<std::string> names;
  T* out = nullptr;
  const auto begin = [&](const std::vector<std::string>& properties, int64_t rows) {
    names = properties;
    places = locate_columns(names);
    gaussians = Array<T>({rows, std::ssize(places)});
    out = gaussians.data();
  };
  scan_ply_vertices(bytes, begin, [&](std::span<const double> stored) {
    for (int64_t column = 0; column < std::ssize(places); ++column) {
      double value = stored[places[column]];
      if (column == kOpacity) value = 1 / (1 + std::exp(-value));
      if (column >= kLengths && column < kRotation) value = std::max(std::exp(value) - kLengthMargin, 0.0);
      if (!fits_float(value)) fail(quote(names[places[column]]), " is out of range: ", stored[places[column]]);
      *out++ = static_cast<T>(value);
    }
  });
  return gaussians;
}

template Array<float> parse_splats(std::string_view);
template Array<double> parse_splats(std::string_view);

int64_t write_splats(const fs::path& path, std::span<const float> gaussians, int64_t width,
                     const SplatOptions& options) {
  splat_degree(width);
  if (gaussians.size() % width != 0) fail(gaussians.size(), " values are not whole Gaussians of ", width);
  AtomicFile file(path);
  const int64_t kept = stream_splats({{}, {std::ssize(gaussians) / width, width}, false, bytes_of(gaussians)}, options,
                                     [&](std::string_view piece) { file.write(piece); });
  file.commit();
  return kept;
}

Array<float> read_splats(const fs::path& path) {
  return in_file(path, [&] { return parse_splats<float>(MappedFile(path).bytes()); });
}

}  // namespace kinetok::scene
