#pragma once

#include <fmt/core.h>

#include <filesystem>

#include "reports/digest.hpp"
#include "reports/json_report.hpp"
#include "reports/terminal.hpp"

/// Where a command's report goes.
namespace quotasim::cli {

bool wants_colour();

/// Finds out before the run that its reports cannot be kept, and leaves no older ones to be taken for its
/// own.
void clear_output(const std::optional<std::string>& folder);
void write_reports(const std::filesystem::path& folder, const std::string& result,
                   const std::string& page_data, const reports::Digest& digest);

template <class Report>
reports::Exit publish(const Report& report, const std::optional<std::string>& folder) {
  if (folder) {
    write_reports(*folder, reports::to_json(report), reports::to_json(report, reports::JsonFor::page),
                  reports::digest_of(report));
  }
  fmt::print("{}", reports::to_terminal(report, wants_colour()));
  return reports::exit_for(report);
}

/// On standard error: one line that rewrites itself on a terminal, and a line each minute in a log.
class Progress {
 public:
  void show(const std::string& state);
  /// A line that stays.
  static void announce(const std::string& news);
  static void clear();

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  Clock::time_point last_shown_ = start_;
};

}  // namespace quotasim::cli
