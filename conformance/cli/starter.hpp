#pragma once

#include <filesystem>

#include "conformance/scenario/scenario.hpp"

namespace quotasim::cli {

/// Writes a subject file with a small program that passes, and says what to do next. It replaces no file.
void write_starter(const std::filesystem::path& folder, scenario::Kind kind);

}  // namespace quotasim::cli
