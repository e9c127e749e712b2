#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/limits.h"
#include "parsers/bvh.h"
#include "parsers/decimals.h"
#include "parsers/words.h"

namespace kinetok {
namespace {

bool is_line_end(char c) { return c == '\n' || c == '\r'; }
bool is_blank(char c) { return static_cast<unsigned char>(c) <= ' '; }

class BvhReader {
 public:
  BvhReader(std::string_view text, std::vector<std::string>& warnings)
      : text_(without_bom(text)), warnings_(warnings) {}

  Bvh read() {
    if (is_utf16(text_)) fail("the text is UTF-16; save it as UTF-8");
    if (trim(text_).empty()) fail("the file is empty");
    while (peek().starts_with('#') || peek().starts_with("//"))
      position_ = std::min(text_.find_first_of("\r\n", position_), text_.size());
    expect("HIERARCHY");
    expect("ROOT");
    read_joint(-1, 1);
    while (accept("ROOT")) read_joint(-1, 1);
    expect("MOTION");
    expect("Frames");
    accept(":");
    const int64_t declared = whole_number("the frame count", limits::kFrames);
    expect("Frame");
    expect("Time");
    accept(":");
    bvh_.frame_time = number("the frame time");
    if (bvh_.frame_time < 1 / limits::kMaxFps || bvh_.frame_time > 1 / limits::kMinFps) {
      fail_here("expected a frame time of ", 1 / limits::kMaxFps, " to ", 1 / limits::kMinFps, " s, found ",
                bvh_.frame_time);
    }
    read_frames(declared);
    return std::move(bvh_);
  }

 private:
  template <class... Parts>
  [[noreturn]] void fail_here(const Parts&... parts) const {
    int64_t line = 1;
    for (size_t i = 0; i < position_; ++i) {
      if (text_[i] == '\n' || (text_[i] == '\r' && text_.substr(i + 1, 1) != "\n")) ++line;
    }
    fail("line ", line, ": ", parts...);
  }

  [[noreturn]] void fail_expecting(std::string_view expected) {
    const std::string_view found = peek();
    fail_here("expected ", expected, ", found ", found.empty() ? "the end of the file" : quote(found));
  }

  /// Skips blanks and returns the next word without consuming it. A brace or a colon is a word by itself.
  std::string_view peek() {
    const auto is_mark = [](char c) { return c == '{' || c == '}' || c == ':'; };
    while (position_ < text_.size() && is_blank(text_[position_])) ++position_;
    size_t end = position_;
    while (end < text_.size() && !is_blank(text_[end]) && !is_mark(text_[end])) ++end;
    return text_.substr(position_, std::max<size_t>(end - position_, 1));
  }

  bool accept(std::string_view word) {
    const std::string_view next = peek();
    if (next.size() != word.size() || lower(next) != lower(word)) return false;
    position_ += next.size();
    return true;
  }

  void expect(std::string_view word) {
    if (!accept(word)) fail_expecting(quote(word));
  }

  /// Parses `word`, which may have a decimal point or a decimal comma.
  static std::optional<double> parse_decimal(std::string_view word) {
    std::string text(word);
    if (const size_t comma = text.find(','); comma > 0 && comma + 1 < text.size() && comma != std::string::npos)
      text[comma] = '.';
    return parse_number(text);
  }

  /// Appends `value`. An angle of many turns is first wrapped to [-180, 180], since float32 would round it coarsely.
  void append_value(double value, std::vector<float>& values) const {
    constexpr double kFewTurns = 1080;
    if (std::abs(value) > kFewTurns && is_angle_[values.size() % is_angle_.size()]) value = std::remainder(value, 360);
    values.push_back(static_cast<float>(value));
  }

  /// Reads a value with a decimal comma. If the frames also have decimal points, a comma is ambiguous and is refused.
  void read_with_comma(std::vector<float>& values, int64_t frame) {
    const std::string_view word = peek();
    const std::optional<double> value = word.find(',') == std::string_view::npos ? std::nullopt : parse_decimal(word);
    if (value && !decimal_commas_) decimal_commas_ = text_.find('.', motion_start_) == std::string_view::npos;
    if (!value || !decimal_commas_ || !std::isfinite(static_cast<float>(*value)))
      fail_expecting(concat("a finite number in frame ", frame));
    append_value(*value, values);
    position_ += word.size();
  }

  double number(std::string_view what) {
    const std::string_view word = peek();
    const std::optional<double> value = parse_decimal(word);
    if (!value || !std::isfinite(static_cast<float>(*value))) fail_expecting(concat("a number for ", what));
    position_ += word.size();
    return *value;
  }

  int64_t whole_number(std::string_view what, int64_t most) {
    const double value = number(what);
    if (value < 0 || value > static_cast<double>(most) || value != std::floor(value)) {
      fail_here(what, " is ", value, "; expected a whole number from 0 to ", most);
    }
    return static_cast<int64_t>(value);
  }

  /// Reads a joint's name and the opening brace. The name may hold spaces and colons, and ends with the line or at '{'.
  std::string name_and_brace() {
    size_t end = std::min(text_.find_first_of("\r\n{", position_), text_.size());
    // In Shift JIS and GBK, the second byte of a character can read as a brace.
    const auto in_character = [&] {
      const std::string_view before = text_.substr(position_, end - position_);
      const size_t next = text_.find_first_not_of(" \t\r\n", text_.find_first_of("\r\n{", end + 1));
      return text_.substr(end, 1) == "{" && !before.empty() && static_cast<unsigned char>(before.back()) > 0x80 &&
             next != std::string_view::npos && text_[next] == '{';
    };
    while (in_character()) end = text_.find_first_of("\r\n{", end + 1);
    std::string name(trim(text_.substr(position_, end - position_)));
    position_ = end;
    expect("{");
    return name;
  }

  BvhOffset offset() {
    BvhOffset values{};
    for (float& value : values) value = static_cast<float>(number("OFFSET"));
    return values;
  }

  std::vector<BvhChannel> channels() {
    std::vector<BvhChannel> list;
    for (int64_t count = whole_number("the number of channels", kBvhChannels.size()); count > 0; --count) {
      // NOLINTNEXTLINE(readability-qualified-auto): only some libraries' array iterators are pointers
      const auto name = std::ranges::find_if(kBvhChannels, [&](std::string_view known) { return accept(known); });
      if (name == kBvhChannels.end()) fail_expecting("a position or rotation channel");
      const auto channel = static_cast<BvhChannel>(name - kBvhChannels.begin());
      if (std::ranges::count(list, channel) > 0) fail_here("the joint lists ", *name, " twice");
      list.push_back(channel);
    }
    return list;
  }

  void read_joint(int parent, int depth) {
    std::vector<BvhJoint>& joints = bvh_.joints;
    if (depth > limits::kNesting) fail_here("joints are nested more than ", limits::kNesting, " deep");
    if (std::ssize(joints) == limits::kJoints) fail_here("there are more than ", limits::kJoints, " joints");
    const int index = static_cast<int>(joints.size());
    joints.push_back({.name = name_and_brace(), .parent = parent});
    while (!accept("}")) {
      if (accept("OFFSET")) {
        joints[index].offset = offset();
      } else if (accept("CHANNELS")) {
        // Columns follow the order of the CHANNELS lines, which must therefore be the order of the joints.
        if (index + 1 != std::ssize(joints) || !joints[index].channels.empty()) {
          fail_here("joint ", quote(joints[index].name), " must have one CHANNELS line, before its children");
        }
        joints[index].channels = channels();
      } else if (accept("JOINT")) {
        read_joint(index, depth + 1);
      } else if (accept("End") || accept("EndSite")) {
        name_and_brace();
        expect("OFFSET");
        joints[index].end_sites.push_back(offset());
        expect("}");
      } else {
        fail_expecting("OFFSET, CHANNELS, JOINT, End Site or '}'");
      }
    }
  }

  /// Appends the numbers of the current line, and stops at its end.
  void read_line(std::vector<float>& values, int64_t frame) {
    const char* const end = text_.data() + text_.size();
    const char* cursor = text_.data() + position_;
    while (true) {
      for (double value = 0; end - cursor > kDecimalRoom;) {
        const char* next = read_short_decimal(cursor, value);
        if (next == nullptr || (*next != ' ' && *next != '\t')) break;
        append_value(value, values);
        cursor = next + 1;
      }
      while (cursor != end && is_blank(*cursor) && !is_line_end(*cursor)) ++cursor;
      position_ = cursor - text_.data();
      if (cursor == end || is_line_end(*cursor)) return;
      double value = 0;
      const char* next = read_number(cursor, end, value);
      if (next == nullptr || (next != end && !is_blank(*next)) || !std::isfinite(static_cast<float>(value))) {
        read_with_comma(values, frame);
        cursor = text_.data() + position_;
        continue;
      }
      append_value(value, values);
      cursor = next != end && !is_line_end(*next) ? next + 1 : next;
    }
  }

  void read_frames(int64_t declared) {
    for (const BvhJoint& joint : bvh_.joints) {
      for (const BvhChannel channel : joint.channels) is_angle_.push_back(kBvhChannels[channel].ends_with("rotation"));
    }
    const int64_t width = std::ssize(is_angle_);
    motion_start_ = position_;
    if (width == 0) fail("the hierarchy has no channels");
    std::vector<float> values;
    values.reserve(std::min<size_t>(declared * width, (text_.size() - position_) / 2));
    int64_t frames = 0;
    while (!peek().empty()) {
      // A frame may be wrapped over lines, but must end where a line does: one lost value would shift all later ones.
      const size_t start = position_;
      read_line(values, frames);
      const int64_t on_first_line = std::ssize(values) - frames * width;
      while (std::ssize(values) < (frames + 1) * width && !peek().empty()) read_line(values, frames);
      if (std::ssize(values) != ++frames * width) {
        const bool cut = std::ssize(values) < frames * width;
        position_ = start;
        fail_here(cut ? "the file is cut short: " : "", "frame ", frames - 1, " has ", on_first_line,
                  " values; the hierarchy has ", width, " channels");
      }
    }
    if (frames == 0) fail("the file has no frames");
    const std::string mismatch = concat("the header says ", count_text(declared, "frame"), ", the file holds ", frames);
    if (frames < declared - 1) fail("the file is cut short: ", mismatch);
    if (frames != declared) warnings_.push_back(mismatch);
    bvh_.frames = Array<float>({frames, width}, std::move(values));
  }

  std::string_view text_;
  std::vector<std::string>& warnings_;
  size_t position_ = 0;
  Bvh bvh_;
  std::vector<bool> is_angle_;  // for each column
  size_t motion_start_ = 0;
  bool decimal_commas_ = false;
};

}  // namespace

Bvh parse_bvh(std::string_view text, std::vector<std::string>& warnings) { return BvhReader(text, warnings).read(); }

}  // namespace kinetok
