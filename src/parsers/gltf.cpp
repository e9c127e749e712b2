#include "parsers/gltf.h"

#include <meshoptimizer.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/bytes.h"
#include "base/limits.h"
#include "parsers/base64.h"
#include "tensors/dtype.h"

namespace kinetok {
namespace {

constexpr int64_t kMostGltfBytes = int64_t{1} << 40;

DType component_type(const Json& owner) {
  using Kind = DType::Kind;
  static const std::map<int64_t, DType> types{{5120, {Kind::kSigned, 1}},   {5121, {Kind::kUnsigned, 1}},
                                              {5122, {Kind::kSigned, 2}},   {5123, {Kind::kUnsigned, 2}},
                                              {5125, {Kind::kUnsigned, 4}}, {kGltfFloat, {Kind::kFloat, 4}}};
  const auto found = types.find(json_integer(owner, "componentType", 0, kMostGltfBytes));
  if (found == types.end()) fail("it has the unknown componentType ", json_text(owner["componentType"]));
  return found->second;
}

int64_t byte_offset_of(const Json& owner) {
  return owner.contains("byteOffset") ? json_integer(owner, "byteOffset", 0, kMostGltfBytes) : 0;
}

std::string percent_decoded(std::string_view uri) {
  std::string text;
  for (size_t i = 0; i < uri.size(); ++i) {
    uint8_t byte = uri[i];
    const bool escaped = uri[i] == '%' && i + 2 < uri.size() &&
                         std::from_chars(&uri[i + 1], &uri[i + 1] + 2, byte, 16).ptr == &uri[i + 1] + 2;
    text += escaped ? static_cast<char>(byte) : uri[i];
    i += escaped ? 2 : 0;
  }
  return text;
}

/// Decodes a view's `compressed` bytes, as its meshopt extension describes them, into at most `most_bytes`.
std::string decode_meshopt(const Json& extension, std::string_view compressed, uint64_t most_bytes) {
  constexpr int64_t kWidestElement = 256;
  const size_t stride = json_integer(extension, "byteStride", 2, kWidestElement);
  const size_t count = json_integer(extension, "count", 1, kMostGltfBytes);
  if (count * stride > most_bytes) fail("its meshopt data is too large for the size of the file");
  const std::string mode = extension.at("mode");
  const std::string filter = extension.value("filter", "NONE");
  // meshoptimizer asserts what these check.
  const bool is_indices = mode == "INDICES" && filter == "NONE" && (stride == 2 || stride == 4);
  const bool is_attributes = mode == "ATTRIBUTES" && stride % 4 == 0 &&
                             (filter == "NONE" || filter == "EXPONENTIAL" || (filter == "QUATERNION" && stride == 8) ||
                              (filter == "OCTAHEDRAL" && stride <= 8));
  if (!is_indices && !is_attributes)
    fail("meshopt's mode ", quote(mode), " with the filter ", quote(filter), " does not fit a byteStride of ", stride);
  std::string bytes(count * stride, '\0');
  const auto* data = reinterpret_cast<const uint8_t*>(compressed.data());
  const int status = is_indices ? meshopt_decodeIndexSequence(bytes.data(), count, stride, data, compressed.size())
                                : meshopt_decodeVertexBuffer(bytes.data(), count, stride, data, compressed.size());
  if (status != 0) fail("its meshopt data is damaged, or newer than the meshoptimizer library of this build");
  if (filter == "EXPONENTIAL") meshopt_decodeFilterExp(bytes.data(), count, stride);
  if (filter == "QUATERNION") meshopt_decodeFilterQuat(bytes.data(), count, stride);
  if (filter == "OCTAHEDRAL") meshopt_decodeFilterOct(bytes.data(), count, stride);
  return bytes;
}

}  // namespace

int64_t gltf_components(std::string_view type) {
  if (type == "SCALAR") return 1;
  if (type == "MAT4") return 16;
  if (type != "VEC3" && type != "VEC4") fail("expected SCALAR, VEC3, VEC4 or MAT4, found ", quote(type));
  return type.back() - '0';
}

const Json& gltf_list(const Json& owner, const char* key) {
  static const Json none = Json::array();
  const auto found = owner.find(key);
  if (found != owner.end() && !found->is_array()) fail(quote(key), " is not a list");
  return found != owner.end() ? *found : none;
}

std::string meshopt_extension_of(const Json& view) {
  for (const char* name : {"EXT_meshopt_compression", "KHR_meshopt_compression"}) {
    if (view.contains("extensions") && view["extensions"].contains(name)) return name;
  }
  return {};
}

Gltf::Gltf(std::string_view bytes, fs::path folder) : folder_(std::move(folder)), size_(bytes.size()) {
  std::string_view text = bytes;
  if (bytes.starts_with(kGlbMagic)) {
    ByteReader header(bytes.substr(kGlbMagic.size()));
    if (const auto version = header.get<uint32_t>(); version != 2) fail("expected version 2 of GLB, found ", version);
    const auto file_length = header.get<uint32_t>();
    if (file_length > bytes.size())
      fail("the file is cut short: it has ", bytes.size(), " of its ", file_length, " bytes");
    const auto json_length = header.get<uint32_t>();
    if (header.get_bytes(kGlbJsonChunk.size()) != kGlbJsonChunk) fail("its first chunk is not JSON");
    text = header.get_bytes(json_length);
    if (kGlbMagic.size() + header.position() < file_length) {
      const auto length = header.get<uint32_t>();
      if (header.get_bytes(kGlbBinaryChunk.size()) == kGlbBinaryChunk) buffers_[0] = header.get_bytes(length);
    }
  }
  json_ = parse_json(text);
  const Json version =
      json_.is_object() && json_["asset"].is_object() ? json_["asset"].value("version", Json()) : Json();
  if (!version.is_string() || !version.get<std::string>().starts_with("2."))
    fail("expected glTF of version 2, found asset.version ", quote(json_text(version)));
}

const Json& Gltf::item(const char* list, const Json& index) const {
  const Json& items = gltf_list(json_, list);
  if (!index.is_number_integer() || index.get<uint64_t>() >= items.size())
    fail("it refers to ", list, "[", quote(json_text(index)), "], and has ", items.size(), " of those");
  return items[index.get<size_t>()];
}

std::string Gltf::read_uri(const std::string& uri) {
  constexpr std::string_view kEncoding = ";base64,";
  if (const size_t data = uri.find(kEncoding); uri.starts_with("data:") && data != std::string::npos)
    return from_base64(std::string_view(uri).substr(data + kEncoding.size()));
  const std::string name = percent_decoded(uri);
  const bool is_path = !folder_.empty() && name.find_first_of(std::string_view(":\0", 2)) == std::string::npos;
  const fs::path path = is_path ? resolved(folder_ / name) : fs::path();
  const fs::path relative = is_path ? path.lexically_relative(resolved(folder_)) : fs::path();
  if (relative.empty() || *relative.begin() == "..")
    fail("it refers to ", quote(uri), ", which is not in its own folder");
  const bool is_new = std::ranges::count(referenced_files_, path) == 0;
  if (is_new) referenced_files_.push_back(path);
  std::string bytes = in_file(path, [&] { return std::string(MappedFile(path).bytes()); });
  // A file that many buffers name is copied for each of them.
  (is_new ? size_ : expanded_size_) += bytes.size();
  if (expanded_size_ > limits::inflated_bytes(size_)) fail("it refers to ", quote(uri), " too many times");
  return bytes;
}

std::string_view Gltf::buffer_range(const Json& range) {
  const Json& index = range.at("buffer");
  const Json& buffer = item("buffers", index);
  if (!buffers_.contains(index)) {
    if (!buffer.contains("uri")) fail("buffers[", json_text(index), "] has no data");
    std::string bytes = read_uri(buffer["uri"]);
    buffers_[index] = std::move(bytes);
  }
  const std::string_view bytes = buffers_[index];
  const int64_t length = json_integer(range, "byteLength", 0, kMostGltfBytes);
  if (byte_offset_of(range) + length > std::ssize(bytes))
    fail("a buffer view reaches past the end of buffers[", json_text(index), "], which has ", bytes.size(), " bytes");
  return bytes.substr(byte_offset_of(range), length);
}

std::string_view Gltf::view_bytes(const Json& index) {
  const Json& view = item("bufferViews", index);
  const std::string meshopt = meshopt_extension_of(view);
  if (meshopt.empty()) return buffer_range(view);
  if (!decompressed_views_.contains(index)) {
    const Json& extension = view["extensions"][meshopt];
    const std::string_view compressed = buffer_range(extension);
    std::string bytes = decode_meshopt(extension, compressed, limits::inflated_bytes(size_) - expanded_size_);
    expanded_size_ += bytes.size();
    decompressed_views_[index] = std::move(bytes);
  }
  return decompressed_views_[index];
}

/// `owner` has the `bufferView` and the `byteOffset`, and `typed` the `componentType`.
Array<double> Gltf::read_elements(const Json& owner, const Json& typed, int64_t count, int64_t components) {
  constexpr int64_t kWidestStride = 252;
  const DType type = component_type(typed);
  const int64_t element = components * type.size;
  const Json& view = item("bufferViews", owner.at("bufferView"));
  const int64_t stride =
      view.contains("byteStride") ? json_integer(view, "byteStride", element, kWidestStride) : element;
  const std::string_view bytes = view_bytes(owner["bufferView"]);
  const int64_t offset = byte_offset_of(owner);
  if (offset + (count - 1) * stride + element > std::ssize(bytes))
    fail("its ", count, " elements reach past the end of their buffer view");
  Array<double> values({count, components});
  if (stride == element) {
    convert_values(type, bytes.substr(offset), values.values());
  } else {
    for (int64_t i = 0; i < count; ++i) convert_values(type, bytes.substr(offset + i * stride), values.row(i));
  }
  return values;
}

void Gltf::fill_in_sparse(const Json& accessor, Array<double>& values) {
  const Json& sparse = accessor["sparse"];
  const int64_t count = json_integer(sparse, "count", 1, values.rows());
  const Array<double> rows = read_elements(sparse.at("indices"), sparse.at("indices"), count, 1);
  const Array<double> replacements = read_elements(sparse.at("values"), accessor, count, values.row_size());
  for (int64_t i = 0; i < count; ++i) {
    const double row = rows.data()[i];
    if (std::isnan(row) || row < 0 || row >= static_cast<double>(values.rows()))
      fail("its sparse index ", row, " is not below its count");
    std::ranges::copy(replacements.row(i), values.row(static_cast<int64_t>(row)).begin());
  }
}

Array<double> Gltf::accessor(const Json& index) {
  const Json& entry = item("accessors", index);
  try {
    const int64_t width = gltf_components(entry.at("type").get_ref<const std::string&>());
    const DType type = component_type(entry);
    // An accessor without a view is all zeros, and takes no room in the file.
    const bool has_view = entry.contains("bufferView");
    const auto most_values =
        has_view ? limits::kClipValues : static_cast<int64_t>(limits::inflated_bytes(size_) / sizeof(double));
    const int64_t count = json_integer(entry, "count", 1, most_values / width);
    Array<double> values = has_view ? read_elements(entry, entry, count, width) : Array<double>({count, width});
    if (entry.contains("sparse")) fill_in_sparse(entry, values);
    const bool normalized = type.is_integer() && entry.value("normalized", false);
    const double largest = std::exp2(8 * type.size - (type.kind == DType::Kind::kSigned ? 1 : 0)) - 1;
    for (double& value : values.values()) {
      if (!std::isfinite(value)) fail("expected finite numbers, found ", value);
      if (normalized) value = std::max(value / largest, -1.0);
    }
    return values;
  } catch (const Error& error) {
    fail("accessors[", json_text(index), "]: ", error.what());
  }
}

}  // namespace kinetok
