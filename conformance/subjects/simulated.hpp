#pragma once

#include "conformance/subjects/library.hpp"

namespace quotasim::subjects {

/// The library, run inside the simulator.
std::unique_ptr<runner::Driver> make_simulated_driver(Build build, scenario::Kind kind, std::uint64_t seed);

}  // namespace quotasim::subjects
