#pragma once

#include "conformance/scenario/scenario.hpp"
#include "recovery/io/document.hpp"

namespace quotasim::scenario {

/// Reads a step's "at".
Point read_point(const recovery::io::Field& at, Kind kind);

}  // namespace quotasim::scenario
