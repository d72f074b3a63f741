#pragma once

#include "conformance/runner/subject.hpp"

namespace quotasim::runner {

/// Plays a scenario against the driver's subject, and writes down what happens. If it throws, the history
/// holds what happened until then.
void play(const scenario::Scenario& scenario, const Traits& traits, Driver& driver,
          history::History& history);

}  // namespace quotasim::runner
