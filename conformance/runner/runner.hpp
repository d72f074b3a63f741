#pragma once

#include "conformance/runner/subject.hpp"
#include "conformance/runner/tied_steps.hpp"
#include "reports/result.hpp"

namespace quotasim::runner {

struct Options {
  /// Without one, a scenario's own, or else 1.
  std::optional<std::uint64_t> seed;
  bool keep_trace = false;
  bool keep_timeline = false;
  bool keep_trail = false;
  Process process = Process::fresh;
};

/// A result, with all that it was drawn from.
struct Trial {
  reports::RunResult result;
  history::History history;
  Trail trail;
  /// Whether the subject died or never settled, as the result's reason then says.
  bool broke_down = false;
};

Trial try_scenario(const scenario::Scenario& scenario, Subject& subject, const Options& options);

/// Plays the scenario, and its control if it has one, and judges what happened.
reports::RunResult run_scenario(const scenario::Scenario& scenario, Subject& subject, const Options& options);

}  // namespace quotasim::runner
