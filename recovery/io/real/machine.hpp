#pragma once

#include <memory>

#include "recovery/io/host.hpp"

namespace recovery::io::real {

/// The real back end: sockets, child processes and the system clock, on one epoll loop. It logs to
/// standard error.
class Machine : Pinned {
 public:
  /// SIGINT, SIGTERM and SIGHUP.
  enum class StopSignals : std::uint8_t { left_alone, caught };

  explicit Machine(StopSignals stop_signals = StopSignals::left_alone);
  ~Machine();

  Host host();
  /// Runs the loop until the task ends.
  void run(Task<> task);
  /// Ends once a stop signal has been caught.
  Task<> until_asked_to_stop();
  /// Moves this machine's wall and monotonic time forward.
  void jump(Duration distance);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// The operating system's number for a process that a Machine spawned.
std::string pid_of(const ProcessId& id);

}  // namespace recovery::io::real
