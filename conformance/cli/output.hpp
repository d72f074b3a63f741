#pragma once

#include <fmt/core.h>

#include <filesystem>

#include "conformance/subjects/scratch.hpp"
#include "reports/json_report.hpp"
#include "reports/terminal.hpp"

/// Where a command's report goes.
namespace quotasim::cli {

bool wants_colour();
std::filesystem::path result_file(const std::string& folder);

/// Finds out before the run that its result cannot be kept, and leaves no older result to be taken for its
/// own.
void clear_output(const std::optional<std::string>& folder);

template <class Report, class... Details>
reports::Exit publish(const Report& report, const std::optional<std::string>& folder,
                      const Details&... details) {
  if (folder) subjects::write_file(result_file(*folder), reports::to_json(report));
  fmt::print("{}", reports::to_terminal(report, wants_colour(), details...));
  return reports::exit_for(report);
}

}  // namespace quotasim::cli
