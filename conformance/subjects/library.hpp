#pragma once

#include "conformance/runner/subject.hpp"

namespace recovery::store {
class Database;
}

/// The recovery library, put together for the fake world.
namespace quotasim::subjects {

namespace io = recovery::io;

/// The baseline lacks three parts: stream observation, the Antigravity quota route, and the API pool as a
/// steward's capacity.
enum class Build : std::uint8_t { baseline, head };

io::Task<> run_relay(Build build, io::Host host, recovery::store::Database& database,
                     const io::Address& listen, const io::Url& upstream);
io::Task<> run_worker(Build build, io::Host host, recovery::store::Database& database,
                      const io::Address& listen, const runner::Surroundings& surroundings);

}  // namespace quotasim::subjects
