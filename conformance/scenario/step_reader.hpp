#pragma once

#include <functional>
#include <map>

#include "conformance/scenario/scenario.hpp"
#include "recovery/io/document.hpp"

namespace quotasim::scenario {

/// Reads a scenario's steps in their order, since a step may name what an earlier one sent.
std::vector<Step> read_steps(const recovery::io::Field& list, Kind kind);
/// What earlier steps have named.
struct Names {
  /// A relay's request has no channel.
  std::map<std::string, std::optional<history::Channel>> channels;
  int stops = 0;
};

/// Reads steps of either kind that follow earlier ones. `objection` may give a reason against a step. If the
/// list is refused, the names stay as they were.
std::vector<Step> read_more_steps(const recovery::io::Field& list, Names& names,
                                  const std::function<std::string_view(const Step&)>& objection);

/// Reads the policy's keys from an object that has no others.
ChangePolicy read_given(const recovery::io::Field& given);

}  // namespace quotasim::scenario
