#pragma once

#include "recovery/relay/forwarding.hpp"

namespace recovery::relay {

std::unique_ptr<BodyObserver> make_stream_observer();

/// Serves the relay until `stop` ends. Then it takes nothing new, and lets the answers under way finish.
io::Task<> run(io::Host host, store::Database& database, Config config, io::Task<> stop,
               ObserverFactory make_observer = make_stream_observer);

}  // namespace recovery::relay
