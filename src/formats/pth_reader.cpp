#include <algorithm>

#include "base/fail.h"
#include "base/limits.h"
#include "formats/npy.h"
#include "formats/pth.h"

namespace kinetok {
namespace {

using enum Pickled::Kind;

constexpr size_t kLongestStorageKey = 64;  // PyTorch writes an index or an address

/// `name` is that of a storage class or of a dtype.
DType torch_type(std::string_view name) {
  using Kind = DType::Kind;
  static const std::map<std::string_view, DType> types{
      {"DoubleStorage", {Kind::kFloat, 8}},     {"FloatStorage", {Kind::kFloat, 4}},
      {"HalfStorage", {Kind::kFloat, 2}},       {"BFloat16Storage", {Kind::kBFloat, 2}},
      {"LongStorage", {Kind::kSigned, 8}},      {"IntStorage", {Kind::kSigned, 4}},
      {"ShortStorage", {Kind::kSigned, 2}},     {"CharStorage", {Kind::kSigned, 1}},
      {"ByteStorage", {Kind::kUnsigned, 1}},    {"BoolStorage", {Kind::kUnsigned, 1}},
      {"UntypedStorage", {Kind::kUnsigned, 1}}, {"uint16", {Kind::kUnsigned, 2}},
      {"uint32", {Kind::kUnsigned, 4}},         {"uint64", {Kind::kUnsigned, 8}}};
  const auto found = types.find(name);
  if (found == types.end()) fail("expected real numbers, found the type ", quote(name));
  return found->second;
}

int element_size(std::string_view storage) {
  if (storage == "ComplexFloatStorage") return 8;
  return storage == "ComplexDoubleStorage" ? 16 : torch_type(storage).size;
}

Shape read_lengths(const Pickled& tuple) {
  if (std::ssize(tuple.items) > limits::kArrayAxes) fail("it has more than ", limits::kArrayAxes, " axes");
  Shape lengths;
  for (const Pickled* item : tuple.items) lengths.push_back(item->as_integer());
  return lengths;
}

/// The entries whose keys are strings. An OrderedDict is a call that is given its items, or filled afterwards.
std::map<std::string, const Pickled*> entries_of(const Pickled& dict) {
  constexpr size_t kLongestKey = 1024;
  std::map<std::string, const Pickled*> entries;
  const auto add = [&](const Pickled& key, const Pickled& value) {
    if ((key.kind == kText || key.kind == kBytes) && key.text.size() <= kLongestKey) {
      entries[std::string(key.text)] = &value;
    }
  };
  if (dict.kind != kDict && dict.kind != kCall) return entries;
  if (dict.kind == kCall && dict.name() == "OrderedDict" && dict.arguments->items.size() == 1) {
    for (const Pickled* pair : dict.arguments->at(0).items) add(pair->at(0), pair->at(1));
  }
  for (size_t i = 0; i + 1 < dict.items.size(); i += 2) add(*dict.items[i], *dict.items[i + 1]);
  return entries;
}

/// Arrays of strings and of objects are of no use here, and are skipped.
bool is_numeric(const Pickled& dtype) {
  return dtype.kind == kCall && dtype.state != nullptr &&
         dtype.arguments->at(0).text.substr(0, 1).find_first_of("fiub") == 0;
}

/// Protocol 2 has no bytes, and spells them as text whose code points are the bytes.
std::string read_bytes(const Pickled& data) {
  if (data.name() == "bytes" && data.kind == kCall) return {};
  if (data.name() != "encode" || data.kind != kCall) return std::string(data.as_text());
  const std::string_view text = data.arguments->at(0).as_text();
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<uint8_t>(text[i]);
    bytes += static_cast<char>(lead >= 0xc0 && i + 1 < text.size() ? lead << 6 | (text[++i] & 0x3f) : lead);
  }
  return bytes;
}

}  // namespace

Pth::Pth(std::string_view bytes) : budget_(limits::inflated_bytes(bytes.size())) {
  if (bytes.empty()) fail("the file is empty");
  if (is_zip(bytes)) {
    open_zip(bytes);
  } else if (bytes.starts_with('\x80')) {
    open_legacy(bytes);
  } else {
    fail("not a file that torch.save wrote: it starts with ", quote(bytes.substr(0, 24)));
  }
}

void Pth::open_zip(std::string_view bytes) {
  const auto& entries = zip_.emplace(bytes).entries();
  const auto pickle =
      std::ranges::find_if(entries, [](const auto& entry) { return entry.first.ends_with("/data.pkl"); });
  if (pickle == entries.end()) fail("not a file that torch.save wrote: the archive has no data.pkl");
  folder_ = pickle->first.substr(0, pickle->first.rfind('/') + 1);
  if (entries.contains(folder_ + "constants.pkl")) fail("expected a state_dict, found a TorchScript program");
  big_endian_ = entries.contains(folder_ + "byteorder") && zip_->read(folder_ + "byteorder") == "big";
  ByteReader in(inflated_[pickle->first] = zip_->read(pickle->first));
  root_ = &pickles_.read(in);
}

void Pth::open_legacy(std::string_view bytes) {
  // Five pickles (a magic number, a version, the machine, the value, the storages' keys), then the storages.
  constexpr std::string_view kMagic = "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
  if (bytes.substr(0, 32).find(kMagic) == std::string_view::npos) {
    fail("not a file that torch.save wrote: it is a plain pickle");
  }
  ByteReader in(bytes);
  for (int i = 0; i < 4; ++i) root_ = &pickles_.read(in);
  const Pickled& keys = pickles_.read(in);
  // A storage gives its length in elements, so its type is needed to find the next one.
  std::map<std::string_view, std::string_view> type_names;
  for (const Pickled& node : pickles_.nodes()) {
    if (node.kind == kPersistent && node.at(0).at(0).text == "storage") {
      type_names[node.at(0).at(2).as_text().substr(0, kLongestStorageKey)] = node.at(0).at(1).name();
    }
  }
  for (const Pickled* item : keys.items) {
    const std::string_view key = item->as_text().substr(0, kLongestStorageKey);
    const uint64_t size = element_size(type_names[key]);
    const auto count = in.get<uint64_t>();
    if (count > in.remaining() / size)
      fail("the file is cut short: storage ", quote(key), " claims ", count, " values");
    legacy_storages_[key] = in.get_bytes(count * size);
  }
}

std::vector<std::string> Pth::keys() const {
  std::vector<std::string> keys;
  for (const auto& [key, value] : entries_of(*root_)) keys.push_back(key);
  return keys;
}

std::optional<std::string> Pth::text(const std::string& key) const {
  const Pickled* value = entries_of(*root_)[key];
  if (value == nullptr || value->kind != kText) return std::nullopt;
  return std::string(value->text);
}

TensorMap Pth::tensors(const std::string& key) {
  const Pickled* dict = key.empty() ? root_ : entries_of(*root_)[key];
  if (dict == nullptr) fail("the file has no entry ", quote(key));
  TensorMap tensors;
  for (const auto& entry : entries_of(*dict)) {
    std::optional<Array<float>> tensor =
        in_file("tensor " + quote(entry.first), [&] { return read_value(*entry.second); });
    if (tensor) tensors.emplace(entry.first, std::move(*tensor));
  }
  return tensors;
}

std::string_view Pth::storage(std::string_view key) {
  key = key.substr(0, kLongestStorageKey);
  if (!zip_) {
    const auto found = legacy_storages_.find(key);
    if (found == legacy_storages_.end()) fail("its storage is not in the file");
    return found->second;
  }
  const std::string name = concat(folder_, "data/", key);
  if (!inflated_.contains(name)) inflated_.emplace(name, zip_->read(name));
  return inflated_[name];
}

void Pth::spend(int64_t values) {
  if (static_cast<uint64_t>(values) > budget_ / sizeof(float)) {
    fail("it has ", values, " values, which is past the limit for a file of this size");
  }
  budget_ -= values * sizeof(float);
}

std::optional<Array<float>> Pth::read_value(const Pickled& value) {
  if (value.kind != kCall) return std::nullopt;
  const std::string_view name = value.name();
  const Pickled& arguments = *value.arguments;
  if (name.starts_with("_rebuild_tensor")) return read_tensor(value);
  if (name.starts_with("_rebuild_parameter")) return read_tensor(arguments.at(0));
  if (name == "_frombuffer") {
    if (!is_numeric(arguments.at(1))) return std::nullopt;
    return read_numpy(arguments.at(1), arguments.at(2), arguments.at(3).text == "F", arguments.at(0));
  }
  if (name != "_reconstruct" || value.state == nullptr) return std::nullopt;
  const Pickled& state = *value.state;
  if (!is_numeric(state.at(2))) return std::nullopt;
  return read_numpy(state.at(2), state.at(1), state.at(3).as_integer() != 0, state.at(4));
}

Array<float> Pth::read_tensor(const Pickled& call) {
  if (call.kind != kCall || call.arguments->at(0).kind != kPersistent) fail("expected a dense tensor");
  const Pickled& arguments = *call.arguments;
  const Pickled& id = arguments.at(0).at(0);  // "storage", type, key, device, length
  DType type = torch_type((call.name() == "_rebuild_tensor_v3" ? arguments.at(6) : id.at(1)).name());
  type.big_endian = big_endian_;
  if (id.items.size() > 5 && id.at(5).kind == kSequence) fail("it views a storage as PyTorch did before 0.4");
  const std::string_view bytes = storage(id.at(2).as_text());
  const Shape shape = read_lengths(arguments.at(2));
  spend(element_count(shape));
  return gather_values<float>(type, bytes, shape, read_lengths(arguments.at(3)), arguments.at(1).as_integer());
}

Array<float> Pth::read_numpy(const Pickled& dtype, const Pickled& shape, bool fortran_order, const Pickled& data) {
  const std::string bytes = read_bytes(data);
  const Npy npy{parse_numpy_type(concat(dtype.state->at(1).as_text(), dtype.arguments->at(0).as_text())),
                read_lengths(shape), fortran_order, bytes};
  spend(std::max(element_count(npy.shape), std::ssize(bytes)));
  return npy.to_array<float>();
}

}  // namespace kinetok
