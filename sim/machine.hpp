#pragma once

#include "sim/network.hpp"
#include "sim/processes.hpp"

namespace quotasim::sim {

/// One party's side of the seam, and the program that runs on it. A crash destroys the program's tasks;
/// what survives is only what its caller keeps outside them, such as a store.
class Machine : io::Pinned {
 public:
  Machine(World& world, std::string_view name)
      : random_(world.random_.branch(name)),
        clock_(world.timeline_, random_.branch("ranks")),
        own_end_{.clock = clock_},
        network_(world, own_end_, random_.branch("links")),
        processes_(world, own_end_, random_.branch("children")),
        program_(clock_) {}

  io::Host host() {
    return {.clock = clock_, .network = network_, .processes = processes_, .random = random_, .log = log_};
  }

  void start(io::Task<> program) { program_.spawn(std::move(program)); }
  void crash() {
    processes_.orphan_children();
    program_.cancel();
  }

  /// Ends the program and every child that it ever had. The machine itself must outlive its peers' streams.
  void shut_down() {
    program_.cancel();
    processes_.kill_children();
  }

  void set_clock_by(io::Duration step) { clock_.set_by(step); }

  const std::string& log() const { return log_.text; }
  /// Shows the bytes of later connections and pipes at the moment that this machine writes them.
  void watch_writes(std::function<void(std::string_view)> watcher) {
    own_end_.watch_writes = std::move(watcher);
  }

 private:
  struct KeptLog final : io::Log {
    void write(std::string_view line) override { text.append(line).push_back('\n'); }
    std::string text;
  };

  SeededRandom random_;
  VirtualClock clock_;
  LinkEnd own_end_;
  SimulatedNetwork network_;
  SimulatedProcesses processes_;
  KeptLog log_;
  io::TaskGroup program_;
};

}  // namespace quotasim::sim
