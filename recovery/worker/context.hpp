#pragma once

#include "recovery/io/host.hpp"
#include "recovery/io/url.hpp"
#include "recovery/worker/store.hpp"

namespace recovery::worker {

/// What every part of the worker shares.
struct Context {
  io::Host host;
  Store& store;
  /// Signalled when the store may hold new work.
  io::Signal& changed;
  /// Signalled at each stop and recall.
  io::Signal& withdrawn;

  io::WallTime wall() const { return host.clock.wall(); }
  /// Inside a transaction, the line waits for the commit. Never give it any of a message's content.
  void log(std::string line) const {
    store.when_committed([&log = host.log, line = std::move(line)] { log.write(line); });
  }
  void log(const RequestId& request, std::string_view what, std::string_view detail = "") const {
    log("request " + io::url_escape(request.text()) + " " + std::string(what) + std::string(detail));
  }
};

}  // namespace recovery::worker
