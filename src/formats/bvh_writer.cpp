#include <charconv>

#include "base/text.h"
#include "formats/bvh.h"

namespace kinetok {
namespace {

/// The fewest digits that read back as the same value, and no exponent, which some importers cannot read.
template <class T>
void append_number(std::string& text, T value) {
  std::array<char, 400> buffer;  // NOLINT(*-member-init): filled below, and this runs once per value
  text.append(buffer.data(),
              std::to_chars(buffer.data(), buffer.data() + buffer.size(), value + T{0}, std::chars_format::fixed).ptr);
}

void append_offset(std::string& text, const std::string& indent, const Offset& offset) {
  text += indent + "OFFSET";
  for (const float value : offset) append_number(text += ' ', value);
  text += '\n';
}

/// Writes joint `index` with everything under it, and returns the index of the first joint that is not.
int append_joint(std::string& text, const Skeleton& skeleton, int index, const std::string& indent) {
  const Joint& joint = skeleton[index];
  const std::string inner = indent + '\t';
  text += concat(indent, joint.parent < 0 ? "ROOT " : "JOINT ", joint.name, "\n", indent, "{\n");
  append_offset(text, inner, joint.offset);
  text += concat(inner, "CHANNELS ", joint.channels.size());
  for (const Channel channel : joint.channels) text += concat(" ", name_of(channel));
  text += '\n';
  int next = index + 1;
  while (next < std::ssize(skeleton) && skeleton[next].parent == index)
    next = append_joint(text, skeleton, next, inner);
  for (const Offset& end_site : joint.end_sites) {
    text += concat(inner, "End Site\n", inner, "{\n");
    append_offset(text, inner + '\t', end_site);
    text += inner + "}\n";
  }
  text += indent + "}\n";
  return next;
}

}  // namespace

std::string bvh_text(const Skeleton& skeleton, double frame_time, const Array<float>& frames) {
  std::string text = "HIERARCHY\n";
  for (int next = 0; next < std::ssize(skeleton);) next = append_joint(text, skeleton, next, "");
  text += concat("MOTION\nFrames: ", frames.rows(), "\nFrame Time: ");
  append_number(text, frame_time);
  text += '\n';
  text.reserve(text.size() + 11 * frames.size());
  for (int64_t frame = 0; frame < frames.rows(); ++frame) {
    for (const float value : frames.row(frame)) {
      append_number(text, value);
      text += ' ';
    }
    text.back() = '\n';
  }
  return text;
}

}  // namespace kinetok
