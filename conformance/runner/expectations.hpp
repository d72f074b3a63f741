#pragma once

#include "conformance/rules/rules.hpp"
#include "conformance/scenario/scenario.hpp"

namespace quotasim::runner {

/// Each way in which the history differs from what was expected of one request.
rules::Breaches check_expectation(const scenario::Expectation& expected, const history::History& history);

/// The subject's last word on a request, if it has an App.
history::Found<history::RequestRead> last_reading(const history::History& history,
                                                  const history::Marker& request);

}  // namespace quotasim::runner
