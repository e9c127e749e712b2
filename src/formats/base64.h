#pragma once

#include <string>
#include <string_view>

namespace kinetok {

/// RFC 4648, with padding.
std::string to_base64(std::string_view bytes);
std::string from_base64(std::string_view text);

}  // namespace kinetok
