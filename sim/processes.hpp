#pragma once

#include "sim/world.hpp"

namespace quotasim::sim {

/// The children of one machine's program.
class SimulatedProcesses final : public io::Processes {
 public:
  SimulatedProcesses(World& world, const LinkEnd& own_end, SeededRandom random)
      : world_(world), own_end_(own_end), random_(std::move(random)) {}

  std::expected<std::unique_ptr<io::Process>, std::string> spawn(const io::Command& command) override;
  bool running(const io::ProcessId& id) override { return world_.running_.contains(id); }

  /// The parent is about to crash. Its destructors will run, but must not kill what a crash would spare.
  void orphan_children();
  void kill_children();

 private:
  class Child;
  class Handle;

  World& world_;
  const LinkEnd& own_end_;
  SeededRandom random_;
  std::vector<std::shared_ptr<Child>> children_;
};

}  // namespace quotasim::sim
