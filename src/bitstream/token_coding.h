#pragma once

#include <string>
#include <string_view>

#include "kinetok/base/array.h"

namespace kinetok {

/// The tokens section of a `.ktk` file. Tokens are entropy-coded, unless packing them takes fewer bytes.
std::string token_bytes(const Tokens& tokens);
Tokens read_tokens(std::string_view bytes);

}  // namespace kinetok
