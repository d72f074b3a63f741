#pragma once

#include "fixtures/history/history.hpp"

/// A history as JSON, for a test to assert on.
namespace quotasim::serve {

/// All but bytes, in words.
std::string events_as_json(const history::History& history);
/// What the fakes saw of each request that had a marker, by its name.
std::string requests_as_json(const history::History& history);

}  // namespace quotasim::serve
