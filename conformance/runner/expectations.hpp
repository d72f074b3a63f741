#pragma once

#include "conformance/rules/rules.hpp"
#include "conformance/scenario/scenario.hpp"

namespace quotasim::runner {

/// Each way in which the history differs from what was expected of one request.
rules::Breaches check_expectation(const scenario::Expectation& expected, const history::History& history);

}  // namespace quotasim::runner
