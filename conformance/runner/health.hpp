#pragma once

#include "conformance/runner/subject.hpp"

namespace quotasim::runner {

/// A story with no fault in it.
scenario::Scenario healthy_story(scenario::Kind kind, history::Api api);

/// What happened, in lines, unless every request of that story was answered. A subject that is merely set up
/// wrongly would otherwise be blamed for breaking rules, and one that delivers nothing would break none.
std::optional<std::string> sickness_in(const history::History& history);

/// A story in which a relay tries each key that it holds to be usable.
scenario::Scenario roll_call(history::Api api);
std::set<history::KeyNumber> keys_used_in(const history::History& history);

}  // namespace quotasim::runner
