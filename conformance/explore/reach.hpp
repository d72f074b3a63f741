#pragma once

#include <set>

#include "conformance/explore/draft.hpp"
#include "conformance/runner/runner.hpp"

/// What a campaign could come to, and what one run did, as labels such as "hold: backoff".
namespace quotasim::explore {

using Labels = std::set<std::string, std::less<>>;

Labels within_reach(const runner::Traits& traits);
/// Takes out of `unreached` the hold reasons, points and faults that the run came to.
void strike_reached(Labels& unreached, const Draft& draft, const runner::Trial& trial);
/// Whether a request got its answer from a continuation, or from another key.
bool recovered_something(const history::History& history);

}  // namespace quotasim::explore
