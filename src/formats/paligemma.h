#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

/// The text in which PaliGemma reads and writes boxes and masks.
namespace kinetok {

constexpr int32_t kLastLocation = 1023;
constexpr int32_t kSegmentCodes = 128;
constexpr int64_t kSegmentTokens = 16;

struct TokenObject {
  std::array<int32_t, 4> box{};  // top, left, bottom and right, from 0 to `kLastLocation`
  std::vector<int32_t> codes;    // `kSegmentTokens` of them, or none for a box alone
  std::string label;
  std::string place;  // for messages: "object 2 (character 180)"
};

/// The tokens alone, without the label.
std::string token_text(const TokenObject& object);

/// The objects in a model's output. Text before the first, such as the prompt, is left out. Throws if there is none.
/// A malformed object is an error, or if `on_bad` is given, is reported to that and left out.
std::vector<TokenObject> parse_token_text(std::string_view text,
                                          const std::function<void(const std::string&)>& on_bad = {});

}  // namespace kinetok
