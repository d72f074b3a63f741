#pragma once

#include "conformance/runner/runner.hpp"

namespace quotasim::runner {

struct Batch {
  Options options;
  /// Without a number, as many as the subject's pace allows.
  std::optional<unsigned> jobs;
  /// Called a few times a second, from the caller's thread.
  std::function<void(const std::string&)> show_progress = [](const std::string&) {};
};

/// Plays the scenarios side by side. A real process is blamed only for what it also does when it is fresh,
/// and for each rule at least once alone. Throws Interrupted and SubjectUnusable.
std::vector<reports::RunResult> run_all(std::span<const scenario::Scenario> scenarios, Subject& subject,
                                        const Batch& batch);

}  // namespace quotasim::runner
