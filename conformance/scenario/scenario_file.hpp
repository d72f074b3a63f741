#pragma once

#include <span>

#include "conformance/scenario/scenario.hpp"

namespace quotasim::scenario {

/// Throws io::InputError. `source` names the text in messages, and `name` is the scenario's unless it has its
/// own.
Scenario parse_scenario(std::string_view text, std::string source, std::string name);

/// The harness keeps its own list, so that the library cannot rename a public reason unnoticed.
std::span<const std::string_view> hold_reasons();

}  // namespace quotasim::scenario
