#pragma once

#include <map>
#include <span>

#include "conformance/scenario/scenario.hpp"

namespace quotasim::scenario {

/// Each selector is a built-in scenario's name, the start of such names, a file or a folder. None selects the
/// whole catalogue. Throws io::InputError if one selects nothing.
std::vector<Scenario> select(std::span<const std::string> selectors);

/// The text of each, by its path below scenarios/ without ".json".
const std::map<std::string_view, std::string_view>& built_in_files();

}  // namespace quotasim::scenario
