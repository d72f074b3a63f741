#pragma once

#include "conformance/scenario/scenario.hpp"
#include "recovery/io/json.hpp"
#include "recovery/io/names.hpp"

namespace quotasim::explore {

namespace io = recovery::io;
using Step = io::json::Object;

/// A scenario as its file has it, so that whatever is generated, swept or shrunk is an ordinary one.
struct Draft {
  std::string title = "A generated story";
  scenario::Kind kind = scenario::Kind::relay;
  history::Api api = history::Api::responses;
  std::uint64_t seed = 1;
  io::json::Object given;
  std::vector<Step> steps;

  /// The story alone: its expectations and its control hold only for the steps as they were written.
  static Draft of(const scenario::Scenario& scenario, std::uint64_t seed);

  std::string text() const;
  /// Throws io::InputError if an edit has left it invalid.
  scenario::Scenario parse() const;
};

/// What a step has in "at".
io::json::Object encode(const scenario::Point& point);

}  // namespace quotasim::explore
