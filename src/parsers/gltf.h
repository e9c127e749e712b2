#pragma once

#include <map>

#include "base/json.h"
#include "files/file.h"
#include "kinetok/base/array.h"

namespace kinetok {

constexpr std::string_view kGlbMagic = "glTF";
constexpr std::string_view kGlbJsonChunk = "JSON";
constexpr std::string_view kGlbBinaryChunk("BIN\0", 4);
constexpr int kGltfFloat = 5126;  // a `componentType`

/// The number of components in an element of an accessor's `type`: "SCALAR", "VEC3", "VEC4" or "MAT4".
int64_t gltf_components(std::string_view type);
/// The array `owner[key]`, or an empty one if the key is absent.
const Json& gltf_list(const Json& owner, const char* key);
/// The name of the meshopt extension that compresses a buffer view; empty if the view is not compressed.
std::string meshopt_extension_of(const Json& view);

/// A glTF 2.0 file, as JSON or GLB. A buffer is read, and a view decompressed, only when an accessor needs it.
class Gltf {
 public:
  /// Files that it refers to must lie under `folder`. With an empty folder, it may refer to none.
  Gltf(std::string_view bytes, fs::path folder);

  const Json& json() const { return json_; }
  /// Entry `index` of a top-level list such as "nodes". Throws if there is none.
  const Json& item(const char* list, const Json& index) const;
  /// [count, components]. Normalised integers become fractions, and sparse values are filled in.
  Array<double> accessor(const Json& index);

  /// The bytes that the `buffer`, `byteOffset` and `byteLength` of a view, or of its meshopt extension, select.
  std::string_view buffer_range(const Json& range);
  /// The bytes of a data URI or a file.
  std::string read_uri(const std::string& uri);

  /// The other files that have been read so far.
  const std::vector<fs::path>& referenced_files() const { return referenced_files_; }
  /// The size of the file itself and of those, in bytes.
  size_t size() const { return size_; }

 private:
  std::string_view view_bytes(const Json& index);
  Array<double> read_elements(const Json& owner, const Json& typed, int64_t count, int64_t components);
  void fill_in_sparse(const Json& accessor, Array<double>& values);

  Json json_;
  fs::path folder_;
  std::map<int64_t, std::string> buffers_;
  std::map<int64_t, std::string> decompressed_views_;
  std::vector<fs::path> referenced_files_;
  size_t size_;
  size_t expanded_size_ = 0;  // of decompressed views, and of files that were read again
};

}  // namespace kinetok
