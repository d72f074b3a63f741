#pragma once

#include "conformance/scenario/scenario.hpp"
#include "recovery/io/document.hpp"

namespace quotasim::scenario {

/// Reads a scenario's steps in their order, since a step may name what an earlier one sent.
std::vector<Step> read_steps(const recovery::io::Field& list, Kind kind);
/// Reads the policy's keys from an object that has no others.
ChangePolicy read_given(const recovery::io::Field& given);

}  // namespace quotasim::scenario
