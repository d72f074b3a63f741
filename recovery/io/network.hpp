#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "recovery/io/stream.hpp"

namespace recovery::io {

struct Address {
  std::string host = "127.0.0.1";
  std::uint16_t port = 0;
};

/// Destroying it frees the port.
class Listener : Pinned {
 public:
  Listener() = default;
  virtual ~Listener() = default;

  virtual Address address() const = 0;
  virtual Task<std::unique_ptr<Stream>> accept() = 0;
};

class Network : Pinned {
 public:
  Network() = default;
  virtual ~Network() = default;

  /// Port 0 picks a free one. Throws std::runtime_error if the address cannot be had.
  virtual std::unique_ptr<Listener> listen(const Address& address) = 0;
  virtual Task<Result<std::unique_ptr<Stream>>> connect(Address address) = 0;
};

}  // namespace recovery::io
