#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "base/fail.h"
#include "parsers/mesh.h"
#include "parsers/ply_vertices.h"
#include "parsers/words.h"
#include "tensors/dtype.h"

namespace kinetok {
namespace {

struct Property {
  std::string name;
  DType type;
  std::optional<DType> length_type;  // set only for a list property
  std::vector<double> values;        // of every row, one after another
  std::vector<int32_t> lengths;      // of each row's list
};

struct Element {
  std::string name;
  int64_t rows = 0;
  std::vector<Property> properties;

  /// The first property that has one of these names, and is a list or not as `list` says.
  const Property* find(std::initializer_list<std::string_view> names, bool list) const {
    const auto found = std::ranges::find_if(properties, [&](const Property& property) {
      return property.length_type.has_value() == list && std::ranges::count(names, property.name) > 0;
    });
    return found == properties.end() ? nullptr : &*found;
  }
};

int32_t whole_number(double value) {
  if (!(value >= 0) || value > std::numeric_limits<int32_t>::max() || value != std::floor(value)) {
    fail("expected a count or an index, found ", value);
  }
  return static_cast<int32_t>(value);
}

double number(std::string_view word) {
  const std::optional<double> value = parse_number(word);
  if (!value) fail("expected a number, found ", word.empty() ? "none: the file or the line is cut short" : quote(word));
  return *value;
}

class PlyReader {
 public:
  explicit PlyReader(std::string_view bytes) : rest_(without_bom(bytes)) {}

  std::vector<Element> read() {
    read_header();
    for (Element& element : elements_) for_rows(element, [&] { read_row(element); });
    expect_end();
    return std::move(elements_);
  }

  void scan_vertices(const std::function<void(const std::vector<std::string>&, int64_t)>& begin,
                     const std::function<void(std::span<const double>)>& visit) {
    read_header();
    const auto vertices = std::ranges::find(elements_, "vertex", &Element::name);
    if (vertices == elements_.end()) fail("the file has no element 'vertex'");
    for (auto other = elements_.begin(); other != vertices; ++other) for_rows(*other, [&] { read_row(*other); });
    const std::vector<Property>& properties = vertices->properties;
    std::vector<std::string> names;
    bool uniform = format_ != "ascii";
    for (const Property& property : properties) {
      if (property.length_type) fail("the vertices' property ", quote(property.name), " is a list");
      names.push_back(property.name);
      uniform = uniform && property.type == properties.front().type;
    }
    check_room(*vertices);
    begin(names, vertices->rows);
    std::vector<double> row(names.size());
    for_rows(*vertices, [&] {
      start_row();
      if (uniform) take_values(properties.front().type, row);
      for (size_t i = 0; !uniform && i < row.size(); ++i) row[i] = value(properties[i].type);
      end_row();
      visit(row);
    });
    if (vertices + 1 == elements_.end()) expect_end();
  }

 private:
  void read_header() {
    if (trim(rest_).empty()) fail("the file is empty");
    if (is_utf16(rest_)) fail("the text is UTF-16; save it as UTF-8");
    if (lower(take_word(rest_)) != "ply") fail("not a PLY file: it does not start with 'ply'");
    for (int line = 1; in_file(concat("line ", line), [&] { return read_header_line(); });) ++line;
    if (format_.empty()) fail("the header has no format line");
  }

  void expect_end() {
    if (format_ == "ascii" && !take_word(rest_).empty()) fail("the file holds more rows than its header lists");
  }
  DType type(std::string_view name) const {
    using enum DType::Kind;
    static const std::map<std::string, DType> types{
        {"char", {kSigned, 1}},     {"int8", {kSigned, 1}},     {"uchar", {kUnsigned, 1}}, {"uint8", {kUnsigned, 1}},
        {"short", {kSigned, 2}},    {"int16", {kSigned, 2}},    {"int", {kSigned, 4}},     {"int32", {kSigned, 4}},
        {"ushort", {kUnsigned, 2}}, {"uint16", {kUnsigned, 2}}, {"uint", {kUnsigned, 4}},  {"uint32", {kUnsigned, 4}},
        {"float", {kFloat, 4}},     {"float32", {kFloat, 4}},   {"double", {kFloat, 8}},   {"float64", {kFloat, 8}}};
    const auto found = types.find(lower(name));
    if (found == types.end()) fail("expected a number type, found ", quote(name));
    return {found->second.kind, found->second.size, format_ == "binary_big_endian"};
  }

  /// False after the last.
  bool read_header_line() {
    if (rest_.empty()) fail("the file is cut short: the header has no end");
    std::string_view line = take_line(rest_);
    const std::string keyword = lower(take_word(line));
    if (keyword == "format") {
      format_ = lower(take_word(line));
      if (format_ != "ascii" && format_ != "binary_little_endian" && format_ != "binary_big_endian") {
        fail("expected ascii, binary_little_endian or binary_big_endian, found ", quote(format_));
      }
    } else if (keyword == "element") {
      elements_.push_back({lower(take_word(line)), whole_number(number(take_word(line)))});
    } else if (keyword == "property" && !elements_.empty()) {
      Property& property = elements_.back().properties.emplace_back();
      std::string_view word = take_word(line);
      if (lower(word) == "list") {
        property.length_type = type(take_word(line));
        word = take_word(line);
      }
      property.type = type(word);
      property.name = lower(take_word(line));
    } else if (!keyword.empty() && keyword != "comment" && keyword != "obj_info" && keyword != "end_header") {
      fail("expected a line of a PLY header, found ", quote(keyword));
    }
    return keyword != "end_header";
  }

  void take_values(DType type, std::span<double> values) {
    if (rest_.size() < type.size * values.size()) fail("the file is cut short");
    convert_values(type, rest_, values);
    rest_.remove_prefix(type.size * values.size());
  }

  double value(DType type) {
    if (format_ == "ascii") return number(take_word(row_));
    double result = 0;
    take_values(type, std::span(&result, 1));
    return result;
  }

  void start_row() {
    while (format_ == "ascii" && row_.empty() && !rest_.empty()) row_ = trim(take_line(rest_));
  }

  void end_row() {
    if (!take_word(row_).empty()) fail("the line holds more values than the header lists");
  }

  void read_row(Element& element) {
    start_row();
    for (Property& property : element.properties) {
      int32_t length = 1;
      if (property.length_type) length = property.lengths.emplace_back(whole_number(value(*property.length_type)));
      for (; length > 0; --length) property.values.push_back(value(property.type));
    }
    end_row();
  }

  void check_room(const Element& element) const {
    if (!element.properties.empty() && element.rows > std::ssize(rest_) / std::ssize(element.properties)) {
      fail("the file is cut short: ", rest_.size(), " bytes cannot hold ", element.rows, " of ", quote(element.name));
    }
  }

  template <class Read>
  void for_rows(const Element& element, const Read& read_one) {
    if (element.properties.empty()) return;
    check_room(element);
    for (int64_t row = 0; row < element.rows; ++row) {
      try {
        read_one();
      } catch (const Error& error) {
        fail(quote(element.name), " ", row, ": ", error.what());
      }
    }
  }

  std::string_view rest_;
  std::string_view row_;  // what is left of a line of ASCII
  std::string format_;
  std::vector<Element> elements_;
};

/// [rows, columns]
std::vector<float> interleave(const std::vector<const Property*>& columns) {
  std::vector<float> values;
  for (size_t row = 0; row < columns.front()->values.size(); ++row) {
    for (const Property* column : columns) {
      if (!std::isfinite(values.emplace_back(static_cast<float>(column->values[row])))) {
        fail(quote(column->name), " ", row, ": expected a finite number, found ", column->values[row]);
      }
    }
  }
  return values;
}

Topology read_faces(const Element& faces) {
  const Property* indices = faces.find({"vertex_indices", "vertex_index"}, true);
  if (indices == nullptr) fail("the faces have no list 'vertex_indices'");
  Topology topology{.face_sizes = indices->lengths};
  for (const double index : indices->values) topology.corners.push_back(whole_number(index));
  if (const Property* uvs = faces.find({"texcoord"}, true); uvs != nullptr && !uvs->values.empty()) {
    topology.uvs = interleave({uvs});
    topology.corner_uvs.resize(topology.uvs.size() / 2);
    std::iota(topology.corner_uvs.begin(), topology.corner_uvs.end(), 0);
  }
  return topology;
}

}  // namespace

void scan_ply_vertices(std::string_view bytes,
                       const std::function<void(const std::vector<std::string>&, int64_t)>& begin,
                       const std::function<void(std::span<const double>)>& visit) {
  PlyReader(bytes).scan_vertices(begin, visit);
}

Mesh parse_ply(std::string_view bytes) {
  const std::vector<Element> elements = PlyReader(bytes).read();
  const auto vertices = std::ranges::find(elements, "vertex", &Element::name);
  if (vertices == elements.end()) fail("the file has no element 'vertex'");
  std::vector<const Property*> axes;
  for (const char* name : {"x", "y", "z"}) {
    if (axes.emplace_back(vertices->find({name}, false)) == nullptr) fail("the vertices have no property '", name, "'");
  }
  Mesh mesh{{{vertices->rows, 3}, interleave(axes)}};
  const auto faces = std::ranges::find(elements, "face", &Element::name);
  if (faces != elements.end() && faces->rows > 0) mesh.topology = read_faces(*faces);
  const Property* u = vertices->find({"s", "u", "texture_u"}, false);
  const Property* v = vertices->find({"t", "v", "texture_v"}, false);
  if (u != nullptr && v != nullptr && mesh.topology.uvs.empty()) {
    mesh.topology.uvs = interleave({u, v});
    mesh.topology.corner_uvs = mesh.topology.corners;
  }
  mesh.topology.check(vertices->rows);
  return mesh;
}

}  // namespace kinetok
