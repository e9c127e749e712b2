#include "parsers/pickle_values.h"

#include <algorithm>

#include "base/fail.h"
#include "base/limits.h"
#include "parsers/npy.h"

namespace kinetok {
namespace {

/// Arrays of strings and of objects are of no use here, and are skipped.
bool is_numeric(const Pickled& dtype) {
  return dtype.kind == Pickled::Kind::kCall && dtype.state != nullptr &&
         dtype.arguments->at(0).text.substr(0, 1).find_first_of("fiub") == 0;
}

/// Protocol 2 has no bytes type, and stores bytes as text with one code point for each byte.
std::string read_bytes(const Pickled& data) {
  if (data.name() == "bytes" && data.kind == Pickled::Kind::kCall) return {};
  if (data.name() != "encode" || data.kind != Pickled::Kind::kCall) return std::string(data.as_text());
  const std::string_view text = data.arguments->at(0).as_text();
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<uint8_t>(text[i]);
    bytes += static_cast<char>(lead >= 0xc0 && i + 1 < text.size() ? lead << 6 | (text[++i] & 0x3f) : lead);
  }
  return bytes;
}

Array<float> read_numpy(const Pickled& dtype, const Shape& shape, bool fortran_order, const Pickled& data,
                        ValueBudget& budget) {
  const std::string bytes = read_bytes(data);
  const Npy npy{parse_numpy_type(concat(dtype.state->at(1).as_text(), dtype.arguments->at(0).as_text())), shape,
                fortran_order, bytes};
  budget.spend(std::max<int64_t>(element_count(npy.shape), std::ssize(bytes)));
  return npy.to_array<float>();
}

const Pickled& joblib_field(const Pickled& state, const char* name) {
  const Pickled* field = pickled_entries(state)[name];
  if (field == nullptr) fail("an array that joblib saved has no ", name);
  return *field;
}

}  // namespace

std::string_view read_joblib_values(const Pickled& state, ByteReader& in) {
  const Pickled& dtype = joblib_field(state, "dtype");
  if (!is_numeric(dtype)) fail("joblib saved an array of objects or text in it; save only numbers");
  if (const Pickled* aligned = pickled_entries(state)["numpy_array_alignment_bytes"];
      aligned != nullptr && aligned->kind == Pickled::Kind::kInteger)
    in.get_bytes(in.get<uint8_t>());
  const auto count = static_cast<uint64_t>(element_count(pickled_lengths(joblib_field(state, "shape"))));
  const auto size = static_cast<uint64_t>(parse_numpy_type(concat("<", dtype.arguments->at(0).as_text())).size);
  return in.get_bytes(std::min<uint64_t>(count, in.remaining() + 1) * size);
}

std::map<std::string, const Pickled*> pickled_entries(const Pickled& dict) {
  constexpr size_t kLongestKey = 1024;
  std::map<std::string, const Pickled*> entries;
  const auto add = [&](const Pickled& key, const Pickled& value) {
    if ((key.kind == Pickled::Kind::kText || key.kind == Pickled::Kind::kBytes) && key.text.size() <= kLongestKey) {
      entries[std::string(key.text)] = &value;
    }
  };
  if (dict.kind != Pickled::Kind::kDict && dict.kind != Pickled::Kind::kCall) return entries;
  // An OrderedDict is a call that is given its items, or filled afterwards.
  if (dict.kind == Pickled::Kind::kCall && dict.name() == "OrderedDict" && dict.arguments->items.size() == 1) {
    for (const Pickled* pair : dict.arguments->at(0).items) add(pair->at(0), pair->at(1));
  }
  for (size_t i = 0; i + 1 < dict.items.size(); i += 2) add(*dict.items[i], *dict.items[i + 1]);
  return entries;
}

Shape pickled_lengths(const Pickled& tuple) {
  if (std::ssize(tuple.items) > limits::kArrayAxes) fail("it has more than ", limits::kArrayAxes, " axes");
  Shape lengths;
  for (const Pickled* item : tuple.items) lengths.push_back(item->as_integer());
  return lengths;
}

ValueBudget::ValueBudget(uint64_t file_bytes) : bytes_(limits::inflated_bytes(file_bytes)) {}

void ValueBudget::spend(int64_t values) {
  if (static_cast<uint64_t>(values) > bytes_ / sizeof(float)) {
    fail("it has ", values, " values, which is past the limit for a file of this size");
  }
  bytes_ -= values * sizeof(float);
}

std::optional<Array<float>> pickled_array(const Pickled& value, ValueBudget& budget) {
  if (value.kind != Pickled::Kind::kCall) return std::nullopt;
  const Pickled& arguments = *value.arguments;
  if (value.name() == "scalar" && arguments.items.size() == 2 && is_numeric(arguments.at(0))) {
    return read_numpy(arguments.at(0), {}, false, arguments.at(1), budget);
  }
  if (value.name() == "_frombuffer" && is_numeric(arguments.at(1))) {
    return read_numpy(arguments.at(1), pickled_lengths(arguments.at(2)), arguments.at(3).text == "F", arguments.at(0),
                      budget);
  }
  if (value.name() == kJoblibArray && value.state != nullptr) {
    return read_numpy(joblib_field(*value.state, "dtype"), pickled_lengths(joblib_field(*value.state, "shape")),
                      joblib_field(*value.state, "order").text == "F",
                      {.kind = Pickled::Kind::kBytes, .text = value.text}, budget);
  }
  if (value.name() != "_reconstruct" || value.state == nullptr || !is_numeric(value.state->at(2))) return std::nullopt;
  const Pickled& state = *value.state;
  return read_numpy(state.at(2), pickled_lengths(state.at(1)), state.at(3).as_integer() != 0, state.at(4), budget);
}

std::optional<Array<float>> pickled_number(const Pickled& value, ValueBudget& budget) {
  if (value.kind == Pickled::Kind::kInteger) return Array<float>({}, {static_cast<float>(value.integer)});
  if (value.kind == Pickled::Kind::kFloat) return Npy{parse_numpy_type(">f8"), {}, false, value.text}.to_array<float>();
  return value.name() == "scalar" ? pickled_array(value, budget) : std::nullopt;
}

const Pickled& unwrap_object(const Pickled& array) {
  if (array.name() != "_reconstruct" || array.state == nullptr || !array.state->at(1).items.empty()) {
    fail("expected a pickled dict, found an array of objects");
  }
  return array.state->at(4).at(0);
}

}  // namespace kinetok
