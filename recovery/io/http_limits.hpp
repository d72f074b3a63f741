#pragma once

#include "recovery/io/time.hpp"

namespace recovery::io::http {

/// What a server takes from its clients.
struct Limits {
  std::uint64_t body_bytes = std::uint64_t{64} << 20U;
  std::size_t connections = 4096;
  /// For a request's whole head, and for each pause in its body or in reading the answer. It is longer than
  /// common clients keep an idle connection, so that they are the ones to close it.
  Duration idle = std::chrono::seconds(120);
  /// For the work under way at a stop. It is shorter than common service managers wait before they kill.
  Duration drain = std::chrono::seconds(25);
};

}  // namespace recovery::io::http
