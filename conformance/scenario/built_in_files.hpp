#pragma once

#include <span>
#include <string_view>

namespace quotasim::scenario {

struct BuiltInFile {
  /// Its path below scenarios/, without ".json".
  std::string_view name;
  std::string_view text;
};

/// In order of name. The build writes its definition.
std::span<const BuiltInFile> built_in_files();

}  // namespace quotasim::scenario
