#include "formats/npy.h"

#include <charconv>

#include "base/bytes.h"
#include "base/fail.h"
#include "base/limits.h"

namespace kinetok {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

/// The header is a Python dict literal. Returns the text from a key's value onwards.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) fail("the .npy header has no '", key, "'");
  return trim(header.substr(colon + 1));
}

DType parse_type(std::string_view value) {
  if (!value.starts_with('\'') && !value.starts_with('"')) fail("expected an array of numbers, found one of records");
  const std::string_view name = value.substr(1, value.find(value.front(), 1) - 1);
  if (name.size() == 3) {
    const char kind = name[1];
    const int size = name[2] - '0';
    const bool big_endian = name[0] == '>';
    if (size == 1 || size == 2 || size == 4 || size == 8) {
      if (kind == 'f' && size > 1) return {DType::Kind::kFloat, size, big_endian};
      if (kind == 'i') return {DType::Kind::kSigned, size, big_endian};
      if (kind == 'u' || kind == 'b') return {DType::Kind::kUnsigned, size, big_endian};
    }
  }
  if (name == "|O") fail("expected an array of numbers, found pickled Python objects; save the array itself");
  fail("expected an array of floats or integers, found dtype ", quote(name));
}

Shape parse_shape(std::string_view value) {
  const size_t close = value.find(')');
  if (!value.starts_with('(') || close == std::string_view::npos) fail("the .npy header's shape is not a tuple");
  Shape shape;
  for (std::string_view rest = trim(value.substr(1, close - 1)); !rest.empty();) {
    const size_t comma = std::min(rest.find(','), rest.size());
    std::string_view item = trim(rest.substr(0, comma));
    if (item.ends_with('L')) item.remove_suffix(1);  // Python 2
    int64_t length = 0;
    const auto [end, error] = std::from_chars(item.data(), item.data() + item.size(), length);
    if (error != std::errc() || end != item.data() + item.size()) fail("the .npy shape has ", quote(item), " in it");
    if (std::ssize(shape) == limits::kArrayAxes) fail("the array has more than ", limits::kArrayAxes, " axes");
    shape.push_back(length);
    rest = trim(rest.substr(std::min(comma + 1, rest.size())));
  }
  return shape;
}

template <class T>
Array<T> from_fortran_order(const Array<T>& stored) {
  const Shape& shape = stored.shape();
  Shape strides(shape.size(), 1);
  for (size_t axis = 1; axis < shape.size(); ++axis) strides[axis] = strides[axis - 1] * shape[axis - 1];
  Array<T> result(shape);
  Shape index(shape.size());
  int64_t source = 0;
  for (T& value : result.values()) {
    value = stored.data()[source];
    for (size_t axis = shape.size(); axis-- > 0;) {
      source += strides[axis];
      if (++index[axis] < shape[axis]) break;
      source -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
  return result;
}

std::string with_header(std::string_view type, const Shape& shape, std::string_view data) {
  std::string lengths;
  for (const int64_t length : shape) lengths += concat(length, ", ");
  std::string header = concat("{'descr': '", type, "', 'fortran_order': False, 'shape': (", lengths, "), }");
  header.append(63 - (header.size() + 10) % 64, ' ').push_back('\n');  // the data starts at a multiple of 64
  ByteWriter out;
  out.put_bytes(kMagic);
  out.put<uint16_t>(1);
  out.put(static_cast<uint16_t>(header.size()));
  return concat(out.bytes(), header, data);
}

}  // namespace

Npy parse_npy(std::string_view bytes) {
  if (bytes.empty()) fail("the file is empty");
  if (!bytes.starts_with(kMagic)) fail("not a .npy file: it starts with ", quote(bytes.substr(0, kMagic.size())));
  ByteReader in(bytes);
  in.get_bytes(kMagic.size());
  const int version = in.get<uint16_t>() & 0xff;
  if (version < 1 || version > 3) fail("expected .npy version 1 to 3, found ", version);
  const std::string_view header = in.get_bytes(version == 1 ? in.get<uint16_t>() : in.get<uint32_t>());

  Npy npy{.type = parse_type(value_of(header, "descr")),
          .shape = parse_shape(value_of(header, "shape")),
          .fortran_order = value_of(header, "fortran_order").starts_with("True")};
  const auto count = static_cast<uint64_t>(element_count(npy.shape));
  if (count > in.remaining() / npy.type.size) {
    fail("the file is cut short: shape ", shape_text(npy.shape), " needs ", count, " values, found ",
         in.remaining() / npy.type.size);
  }
  npy.data = in.get_bytes(count * npy.type.size);
  return npy;
}

template <class T>
Array<T> Npy::to_array() const {
  Array<T> array(shape);
  convert_values(type, data, array.values());
  if (fortran_order) return from_fortran_order(array);
  return array;
}

template Array<float> Npy::to_array() const;
template Array<double> Npy::to_array() const;

std::string npy_bytes(const Array<float>& array) { return with_header("<f4", array.shape(), bytes_of(array.values())); }

std::string npy_bytes(const Array<int32_t>& array) {
  return with_header("<i4", array.shape(), bytes_of(array.values()));
}

}  // namespace kinetok
