#pragma once

#include "recovery/relay/forwarding.hpp"

namespace recovery::relay {

std::unique_ptr<BodyObserver> make_stream_observer();

/// Serves the relay until cancelled.
io::Task<> run(io::Host host, store::Database& database, Config config,
               ObserverFactory make_observer = make_stream_observer);

}  // namespace recovery::relay
