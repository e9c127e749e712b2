#include "clips/formats/array_file.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/limits.h"
#include "formats/npz.h"

namespace kinetok {
namespace {

constexpr std::array<const char*, 2> kRateKeys{"mocap_framerate", "mocap_frame_rate"};

/// Files for SMPL-X repeat these columns of `poses` under names of their own.
struct Part {
  const char* key;
  int64_t begin;
  int64_t end;
};
constexpr std::array<Part, 5> kSmplxParts{
    {{"root_orient", 0, 3}, {"pose_body", 3, 66}, {"pose_jaw", 66, 69}, {"pose_eye", 69, 75}, {"pose_hand", 75, 165}}};

/// `first` is the number of the array's first frame.
void check_finite(const Array<float>& array, int64_t first = 0) {
  const auto bad = std::ranges::find_if(array.values(), [](float value) { return !std::isfinite(value); });
  const int64_t index = bad - array.values().begin();
  if (index == array.size()) return;
  const Shape& shape = array.shape();
  const bool batch = looks_like_batch(shape);
  const int64_t row = index / array.row_size();
  const int64_t within = index % array.row_size();
  const int64_t width = batch ? array.row_size() / shape[1] : array.row_size();
  fail(batch ? concat("batch item ", row, ", frame ", within / width) : concat("frame ", first + row), ", channel ",
       within % width, ": expected a finite number, found ", *bad);
}

void check_clip_shape(const Shape& shape) {
  if (shape.size() < 2 || shape.size() > 4 || element_count(shape) == 0) {
    fail("expected [frames, channels], [frames, points, 3] or a batch of either, with at least one frame; found shape ",
         shape_text(shape));
  }
  if (element_count(shape) > limits::kClipValues) fail("it has more than ", limits::kClipValues, " values");
}

Array<float> read_frames(std::string_view bytes) {
  const Npy npy = parse_npy(bytes);
  check_clip_shape(npy.shape);
  Array<float> array = npy.to_array<float>();
  check_finite(array);
  return array;
}

Array<float> read_frames(const Npz& npz, const std::string& key) {
  const std::string bytes = npz.read(key);
  return in_file("array " + quote(key), [&] { return read_frames(bytes); });
}

/// The only array that could be a clip.
std::string only_candidate(const Npz& npz) {
  constexpr size_t kMostDescribed = 8;
  const std::vector<std::string> keys = npz.keys();
  if (keys.size() == 1) return keys.front();
  std::vector<std::string> candidates;
  std::vector<std::string> described;
  for (const std::string& key : keys) {
    const std::string bytes = npz.read(key);
    try {
      if (const Shape shape = parse_npy(bytes).shape; shape.size() >= 2) {
        candidates.push_back(key);
        if (described.size() < kMostDescribed) described.push_back(concat(quote(key), " ", shape_text(shape)));
      }
    } catch (const Error&) {
      continue;  // strings and pickled objects
    }
  }
  if (candidates.empty()) fail("no array has frames of numbers; the file has ", quote(join(keys, ", ")));
  if (candidates.size() > 1) fail("several arrays could be the clip: ", join(described, ", "), "; choose with --key");
  return candidates.front();
}

double read_frame_time(const Npz& npz) {
  for (const char* key : kRateKeys) {
    if (!npz.contains(key)) continue;
    const std::string bytes = npz.read(key);
    const Array<double> rate = in_file("array " + quote(key), [&] { return parse_npy(bytes).to_array<double>(); });
    if (rate.size() != 1 || !(rate.data()[0] >= limits::kMinFps) || rate.data()[0] > limits::kMaxFps) {
      fail("array ", quote(key), ": expected one number from ", limits::kMinFps, " to ", limits::kMaxFps);
    }
    return 1 / rate.data()[0];
  }
  return 0;
}

Clip read_axis_angle(const Npz& npz) {
  const Array<float> poses = read_frames(npz, "poses");
  const Array<float> trans = read_frames(npz, "trans");
  const int64_t width = poses.row_size();
  if (width % 3 != 0 || width / 3 > limits::kJoints || trans.rows() != poses.rows() || trans.row_size() != 3) {
    fail("expected poses [frames, 3 x joints] and trans [frames, 3], found ", shape_text(poses.shape()), " and ",
         shape_text(trans.shape()), "; --key reads one array as it is");
  }
  Clip clip{
      .values = Array<float>({poses.rows(), width + 3}), .frame_time = read_frame_time(npz), .kind = AxisAnglePoses{}};
  for (int64_t t = 0; t < poses.rows(); ++t) {
    std::ranges::copy(trans.row(t), std::ranges::copy(poses.row(t), clip.values.row(t).begin()).out);
  }
  if (poses.shape().size() > 2) clip.container.frame_shape = {poses.shape().begin() + 1, poses.shape().end()};
  // What describes the performer goes along untouched, so strings keep their type.
  constexpr uint64_t kLargestExtra = 4096;
  for (const char* key : {"betas", "gender", "num_betas", "surface_model_type", kRateKeys[0], kRateKeys[1]}) {
    if (npz.contains(key) && npz.size(key) <= kLargestExtra) clip.container.extras[key] = npz.read(key);
  }
  return clip;
}

Array<float> columns(const Array<float>& array, int64_t begin, int64_t end) {
  Array<float> part({array.rows(), end - begin});
  for (int64_t t = 0; t < array.rows(); ++t)
    std::ranges::copy(array.row(t).subspan(begin, end - begin), part.row(t).begin());
  return part;
}

}  // namespace

void check_frames(const Array<float>& array) {
  check_clip_shape(array.shape());
  check_finite(array);
}

Clip parse_npy_clip(std::string_view bytes) { return {.values = read_frames(bytes), .container = {".npy"}}; }

Clip parse_npz_clip(std::string_view bytes, const ClipChoice& choice) {
  const Npz npz(bytes);
  std::string key = choice.key;
  if (key.empty() && npz.contains(choice.usual_key)) key = choice.usual_key;
  if (key.empty() && npz.contains("poses") && npz.contains("trans")) return read_axis_angle(npz);
  if (key.empty()) key = only_candidate(npz);
  return {.values = read_frames(npz, key), .container = {".npz", key}};
}

std::string npz_clip_bytes(const Clip& clip) {
  ZipMembers arrays = clip.container.extras;
  if (!clip.is<AxisAnglePoses>()) {
    arrays[clip.container.key.empty() ? "motion" : clip.container.key] = npy_bytes(clip.values);
    return npz_bytes(std::move(arrays));
  }
  const int64_t width = clip.values.row_size() - 3;
  Array<float> poses = columns(clip.values, 0, width);
  if (Shape shape = clip.container.frame_shape; !shape.empty()) {
    shape.insert(shape.begin(), poses.rows());
    poses.reshape(shape);
  }
  arrays["poses"] = npy_bytes(poses);
  arrays["trans"] = npy_bytes(columns(clip.values, width, width + 3));
  const bool smplx = width == kSmplxParts.back().end;
  if (smplx) {
    for (const Part& part : kSmplxParts) arrays[part.key] = npy_bytes(columns(clip.values, part.begin, part.end));
  }
  if (!arrays.contains(kRateKeys[0]) && !arrays.contains(kRateKeys[1])) {
    arrays[kRateKeys[smplx ? 1 : 0]] = npy_bytes(Array<double>({}, {1 / clip.frame_time}));
  }
  return npz_bytes(std::move(arrays));
}

Clip read_npy_clip(const fs::path& path, const ClipChoice& /*choice*/) {
  return parse_npy_clip(MappedFile(path).bytes());
}
Clip read_npz_clip(const fs::path& path, const ClipChoice& choice) {
  return parse_npz_clip(MappedFile(path).bytes(), choice);
}
void write_npy_clip(const fs::path& path, const Clip& clip) { write_file(path, npy_bytes(clip.values)); }
void write_npz_clip(const fs::path& path, const Clip& clip) { write_file(path, npz_clip_bytes(clip)); }

FrameReader::FrameReader(const fs::path& path) {
  const MappedFile file(path);
  header_ = parse_npy(file.bytes());
  stream_.open(path, std::ios::binary);
  stream_.seekg(header_.data.data() - file.bytes().data());
  header_.data = {};
}

Clip FrameReader::read(int64_t most) {
  Npy part = header_;
  part.shape.front() = std::min(most, shape().front() - next_);
  std::string bytes(element_count(part.shape) * part.type.size, '\0');
  if (!stream_.read(bytes.data(), std::ssize(bytes))) fail("the file cannot be read past frame ", next_);
  part.data = bytes;
  Clip clip{.values = part.to_array<float>(), .container = {".npy"}};
  check_finite(clip.values, next_);
  next_ += clip.values.rows();
  return clip;
}

}  // namespace kinetok
