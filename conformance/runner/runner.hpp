#pragma once

#include "conformance/runner/subject.hpp"
#include "reports/result.hpp"

namespace quotasim::runner {

struct Options {
  std::uint64_t seed = 1;
  bool keep_trace = false;
};

/// Plays the scenario, and its control if it has one, and judges what happened.
reports::RunResult run_scenario(const scenario::Scenario& scenario, Subject& subject, const Options& options);

}  // namespace quotasim::runner
