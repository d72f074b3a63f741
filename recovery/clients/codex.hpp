#pragma once

#include <optional>
#include <vector>

#include "recovery/io/host.hpp"

namespace recovery::clients::codex {

using ThreadId = io::Id<struct ThreadTag>;
using TurnId = io::Id<struct TurnTag>;

struct Config {
  /// "app-server" is added to its arguments.
  io::Command command;
  std::string workspace;
  /// The entry of Codex's `model_providers` that points at the relay.
  std::string pool_provider = "relay";
};

enum class Account : std::uint8_t { subscription, api_pool };
enum class Access : std::uint8_t { as_configured, read_only };

struct Turn {
  enum class Status : std::uint8_t { in_progress, completed, out_of_quota, failed, interrupted };

  TurnId id;
  Status status = Status::in_progress;
  /// Whether `inputs` and `other_items` count a full list. Even that can lack a command that ran.
  bool full_view = false;
  int inputs = 0;
  int other_items = 0;
  std::string label;
  std::string answer;
};

/// A turn that this client watched from its start to its end.
struct WatchedTurn {
  Turn turn;
  /// Whether any item besides the input, or any delta, came by.
  bool showed_activity = false;
};

enum class Failure : std::uint8_t {
  unavailable,
  no_such_thread,
  /// Another process still has the thread.
  thread_in_use,
  refused,
  /// The process ended after the turn had started.
  died_in_turn,
};

template <class T>
using Result = std::expected<T, Failure>;

/// One running app-server. What is loaded in it or watched through it ends with it.
class Server : io::Pinned {
 public:
  Server(const io::Host& host, const Config& config, std::unique_ptr<io::Process> process);
  ~Server();

  io::ProcessId process() const;
  bool alive() const;

  io::Task<Result<ThreadId>> start_thread(Account account, Access access);
  /// Makes the thread ready for a turn, and gives its last turn's id, which is empty if it has had none.
  io::Task<Result<TurnId>> load_thread(ThreadId thread, Account account);
  /// Oldest first.
  io::Task<Result<std::vector<Turn>>> read_turns(ThreadId thread);
  io::Task<Result<bool>> subscription_has_capacity(io::Duration limit);

  /// Writes the request before it first waits. `unavailable` means that the process is gone or going,
  /// and that no start of the turn was seen.
  io::Task<Result<WatchedTurn>> run_turn(ThreadId thread, std::string label, std::string input);
  bool has_sent(const ThreadId& thread, std::string_view label) const;
  /// Goes on watching a turn that `run_turn` sent.
  io::Task<Result<WatchedTurn>> await_turn(ThreadId thread);
  /// False if the last turn that was sent to the thread will not start in this process.
  io::Task<bool> await_start(ThreadId thread);
  io::Task<> interrupt(ThreadId thread);
  io::Task<> close();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Keeps an app-server running.
class Client {
 public:
  Client(io::Host host, Config config) : host_(host), config_(std::move(config)) {}

  /// Starts a new process if the last one ended. Null if none can be started.
  std::shared_ptr<Server> server();
  /// Lets the process end in order, if there is one. A kill would leave its commands running.
  io::Task<> close();

 private:
  io::Host host_;
  Config config_;
  std::shared_ptr<Server> server_;
};

}  // namespace recovery::clients::codex
