#pragma once

#include "conformance/explore/draft.hpp"
#include "conformance/runner/runner.hpp"

namespace quotasim::explore {

/// Each fault at each point that a run came to, and a split and a cut at each byte of its answers. Each is
/// one step, to put before those of the story.
std::vector<Step> faults_to_sweep(const runner::Trial& trial, const Draft& story,
                                  const runner::Traits& traits);

}  // namespace quotasim::explore
