#pragma once

#include "recovery/io/network.hpp"

namespace quotasim::subjects {

namespace io = recovery::io;

/// A loopback port that stays ours while nothing listens on it. It lies below those that the kernel hands
/// out, and no other run of quotasim takes it.
class ReservedPort : io::Pinned {
 public:
  ReservedPort();
  ~ReservedPort();

  std::uint16_t number() const { return number_; }

 private:
  int claim_ = -1;
  std::uint16_t number_ = 0;
};

/// Gives one port to whoever would take any.
class FixedPort final : public io::Network {
 public:
  FixedPort(io::Network& network, std::uint16_t port) : network_(network), port_(port) {}

  std::unique_ptr<io::Listener> listen(const io::Address& address) override {
    return network_.listen({.port = address.port != 0 ? address.port : port_});
  }
  io::Task<io::Result<std::unique_ptr<io::Stream>>> connect(io::Address address) override {
    return network_.connect(std::move(address));
  }

 private:
  io::Network& network_;
  std::uint16_t port_;
};

}  // namespace quotasim::subjects
