#pragma once

#include <stdexcept>
#include <string_view>

/// Each target takes any bytes, and throws or crashes only if it has found a fault.
namespace quotasim::fuzz {

void observer(std::string_view input);
void antigravity(std::string_view input);
void codex(std::string_view input);
void lark(std::string_view input);
void scenario_file(std::string_view input);

inline void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

}  // namespace quotasim::fuzz
