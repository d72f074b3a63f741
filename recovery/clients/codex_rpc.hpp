#pragma once

#include <functional>
#include <map>

#include "recovery/io/host.hpp"
#include "recovery/io/json.hpp"
#include "recovery/io/task_group.hpp"

namespace recovery::clients::codex {

/// The line protocol with one app-server process: the handshake, calls, and notifications.
class Rpc : io::Pinned {
 public:
  /// The error is Codex's message, or empty if no reply came.
  using Reply = std::expected<io::json::Value, std::string>;
  using Listener = std::function<void(std::string_view method, io::json::View params)>;

  Rpc(const io::Host& host, std::unique_ptr<io::Process> process, Listener listener);

  io::ProcessId process() const { return process_->id(); }
  bool alive() const { return alive_; }
  void kill() { process_->kill(); }
  /// Closes its input, at which it ends its turns and their commands, and waits for its exit.
  io::Task<> close();
  /// Kills the process unless it shows that it still answers.
  void check_pulse();
  /// Signalled after every message, and when the process ends.
  io::Signal& progress() { return progress_; }

  /// Once the handshake is over, it writes the request before it first waits.
  io::Task<Reply> call(std::string_view method, io::json::Fields params, io::Duration limit);

 private:
  io::Task<Reply> exchange(std::string_view method, io::json::Fields params, io::Instant deadline);
  io::Task<Reply> initialize();
  io::Task<> shake_hands();
  io::Task<> kill_if_silent();
  io::Task<> read_messages();
  io::Task<> watch_exit();
  void take(io::json::View message);
  void post(const io::json::Fields& message);

  io::Clock& clock_;
  io::Log& log_;
  std::unique_ptr<io::Process> process_;
  Listener listener_;
  io::Outbox outbox_;
  io::Signal progress_;
  bool alive_ = true;
  bool ready_ = false;
  bool checking_pulse_ = false;
  std::int64_t last_id_ = 0;
  std::map<std::int64_t, std::weak_ptr<std::optional<Reply>>> awaited_;
  io::TaskGroup tasks_;
};

}  // namespace recovery::clients::codex
