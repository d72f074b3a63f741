#pragma once

#include "sim/world.hpp"

namespace quotasim::sim {

/// One machine's way onto the world's network.
class SimulatedNetwork final : public io::Network {
 public:
  SimulatedNetwork(World& world, const LinkEnd& own_end, SeededRandom random)
      : world_(world), own_end_(own_end), random_(std::move(random)) {}

  std::unique_ptr<io::Listener> listen(const io::Address& address) override;
  io::Task<io::Result<std::unique_ptr<io::Stream>>> connect(io::Address address) override;

 private:
  World& world_;
  const LinkEnd& own_end_;
  SeededRandom random_;
  std::map<std::uint16_t, std::uint64_t> connections_to_port_;
};

}  // namespace quotasim::sim
