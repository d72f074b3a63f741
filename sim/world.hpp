#pragma once

#include <functional>
#include <map>
#include <set>

#include "recovery/io/task_group.hpp"
#include "sim/link.hpp"
#include "sim/timeline.hpp"

namespace quotasim::sim {

class SimulatedListener;

/// A program that simulated machines can spawn. It gets its standard input and output, and gives its exit
/// code.
using Program = std::function<io::Task<int>(io::Stream& pipes)>;

/// What the machines of one run share. A run is a function of the seed and of what they do.
/// Declare the world before its machines. They all stand at one address, as processes on loopback do.
class World : io::Pinned {
 public:
  explicit World(std::uint64_t seed, Weather weather = {})
      : random_(seed), weather_(weather), clock_(timeline_, random_.branch("world")) {}

  void run(io::Task<> task) { timeline_.run(std::move(task)); }
  void install(std::string name, Program program) { programs_[std::move(name)] = std::move(program); }
  /// For the next connection to the port, on what its client or its server writes.
  void plan_request_mishap(std::uint16_t port, Mishap mishap) { planned_[port].request = mishap; }
  void plan_response_mishap(std::uint16_t port, Mishap mishap) { planned_[port].response = mishap; }

 private:
  friend class Machine;
  friend class SimulatedListener;
  friend class SimulatedNetwork;
  friend class SimulatedProcesses;

  struct Planned {
    std::optional<Mishap> request;
    std::optional<Mishap> response;
  };

  Timeline timeline_;
  SeededRandom random_;
  Weather weather_;
  VirtualClock clock_;
  std::map<std::uint16_t, SimulatedListener*> listeners_;
  std::map<std::uint16_t, Planned> planned_;
  std::uint16_t next_free_port_ = 40000;
  std::map<std::string, Program> programs_;
  std::set<io::ProcessId> running_;
};

}  // namespace quotasim::sim
