#pragma once

#include <string>
#include <string_view>

namespace recovery::io {

/// The 32 bytes themselves.
std::string sha256(std::string_view bytes);
/// In lower case.
std::string to_hex(std::string_view bytes);

}  // namespace recovery::io
