#pragma once

#include "recovery/io/network.hpp"
#include "recovery/io/process.hpp"
#include "recovery/io/real/descriptor.hpp"

namespace recovery::io::real {

/// Takes over a connected socket.
std::unique_ptr<Stream> socket_stream(Reactor& reactor, int socket);
std::unique_ptr<Network> make_network(Reactor& reactor);
std::unique_ptr<Processes> make_processes(Reactor& reactor);

}  // namespace recovery::io::real
