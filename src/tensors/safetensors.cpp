#include "tensors/safetensors.h"

#include "base/bytes.h"
#include "base/json.h"
#include "base/limits.h"
#include "tensors/dtype.h"

namespace kinetok {
namespace {

constexpr const char* kMetadataKey = "__metadata__";

DType parse_tensor_type(const std::string& name) {
  using enum DType::Kind;
  static const std::map<std::string, DType> types{
      {"F64", {kFloat, 8}},   {"F32", {kFloat, 4}},    {"F16", {kFloat, 2}},  {"BF16", {kBFloat, 2}},
      {"I64", {kSigned, 8}},  {"I32", {kSigned, 4}},   {"I16", {kSigned, 2}}, {"I8", {kSigned, 1}},
      {"U8", {kUnsigned, 1}}, {"BOOL", {kUnsigned, 1}}};
  const auto found = types.find(name);
  if (found == types.end()) fail("a tensor has the unsupported type ", quote(name));
  return found->second;
}

/// `unclaimed` counts the data bytes that no tensor has taken, so overlapping tensors cannot multiply memory.
Array<float> read_tensor(const std::string& name, const Json& entry, std::string_view data, uint64_t& unclaimed) {
  const DType type = parse_tensor_type(entry.at("dtype").get<std::string>());
  Shape shape;
  for (const Json& length : entry.at("shape")) {
    if (!length.is_number_integer()) fail("tensor ", quote(name), " has a shape that is not whole numbers");
    shape.push_back(length.get<int64_t>());
  }
  const Json& offsets = entry.at("data_offsets");
  if (!offsets.at(0).is_number_unsigned() || !offsets.at(1).is_number_unsigned()) {
    fail("tensor ", quote(name), " has offsets that are not whole numbers");
  }
  const auto begin = offsets[0].get<uint64_t>();
  const auto end = offsets[1].get<uint64_t>();
  if (end > data.size()) {
    fail("the file is cut short: tensor ", quote(name), " ends at data byte ", end, " of ", data.size());
  }
  if (begin > end || (end - begin) % type.size != 0 ||
      std::cmp_not_equal((end - begin) / type.size, element_count(shape))) {
    fail("tensor ", quote(name), " has shape ", shape_text(shape), " but spans bytes ", begin, " to ", end);
  }
  if (end - begin > unclaimed) fail("tensor ", quote(name), " overlaps another");
  unclaimed -= end - begin;
  Array<float> tensor(std::move(shape));
  convert_values(type, data.substr(begin), tensor.values());
  return tensor;
}

}  // namespace

Safetensors parse_safetensors(std::string_view bytes) {
  if (bytes.empty()) fail("the file is empty");
  if (bytes.size() < 10 || bytes[8] != '{') fail("not a safetensors file");
  ByteReader in(bytes);
  const auto header_size = in.get<uint64_t>();
  if (header_size > limits::kHeaderBytes) {
    fail("the header claims ", header_size, " bytes; the limit is ", limits::kHeaderBytes);
  }
  const Json header = parse_json(in.get_bytes(header_size));
  const std::string_view data = in.get_bytes(in.remaining());
  return reading_json("the safetensors header", [&] {
    Safetensors file;
    uint64_t unclaimed = data.size();
    for (const auto& [name, entry] : header.items()) {
      if (name == kMetadataKey) {
        entry.get_to(file.metadata);
      } else {
        file.tensors.emplace(name, read_tensor(name, entry, data, unclaimed));
      }
    }
    return file;
  });
}

std::string safetensors_bytes(const TensorMap& tensors, const std::map<std::string, std::string>& metadata,
                              bool packs_halves) {
  Json header{{kMetadataKey, metadata}};
  uint64_t offset = 0;
  std::vector<std::string_view> pieces;
  const auto add = [&](const std::string& name, const char* type, std::string_view piece) {
    header[name] = {
        {"dtype", type}, {"shape", tensors.at(name).shape()}, {"data_offsets", {offset, offset + piece.size()}}};
    offset += piece.size();
    pieces.push_back(piece);
  };
  // The halves come last, so that every number stays aligned.
  std::map<std::string, std::vector<uint16_t>> halves;
  for (const auto& [name, tensor] : tensors) {
    if (auto own = packs_halves ? exact_halves(tensor.values()) : std::nullopt) {
      halves[name] = std::move(*own);
    } else {
      add(name, "F32", bytes_of(tensor.values()));
    }
  }
  for (const auto& [name, bits] : halves) add(name, "F16", bytes_of(std::span(bits)));
  std::string text = json_text(header);
  text.append((8 - text.size() % 8) % 8, ' ');
  ByteWriter size;
  size.put<uint64_t>(text.size());
  std::string bytes = size.bytes() + text;
  bytes.reserve(bytes.size() + offset);
  for (const std::string_view piece : pieces) bytes += piece;
  return bytes;
}

}  // namespace kinetok
