#pragma once

#include "conformance/runner/subject.hpp"
#include "conformance/runner/tied_steps.hpp"

namespace quotasim::runner {

/// Plays a scenario against the driver's subject, and writes down what happens. If it throws, the history
/// holds what happened until then.
void play(const scenario::Scenario& scenario, const Traits& traits, Driver& driver, history::History& history,
          Trail* trail = nullptr);

}  // namespace quotasim::runner
