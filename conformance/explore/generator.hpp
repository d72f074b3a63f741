#pragma once

#include "conformance/explore/draft.hpp"
#include "conformance/runner/subject.hpp"

namespace quotasim::explore {

/// A world of faults that the subject can be put in. Every choice comes from `random`, and a choice of 0 is
/// the tamest, so that a property tester can shrink the choices themselves.
Draft generate(io::Random& random, const runner::Traits& traits);

/// The points at which the generator lets steps lie in wait, on both sides of each operation.
std::vector<scenario::Point> aimed_points(scenario::Kind kind, const runner::Traits& traits);

}  // namespace quotasim::explore
