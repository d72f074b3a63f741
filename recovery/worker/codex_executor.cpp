#include "recovery/worker/codex_route.hpp"
#include "recovery/worker/executor.hpp"

namespace recovery::worker {
namespace {

using namespace std::chrono_literals;
namespace codex = clients::codex;

constexpr io::Duration poll_interval = 1s;

/// `on_quota` says how much is known of what the turn did first.
Outcome outcome_of(const codex::Turn& turn, Failure on_quota) {
  switch (turn.status) {
    case codex::Turn::Status::completed: return Answer{.text = turn.answer};
    case codex::Turn::Status::out_of_quota: return on_quota;
    case codex::Turn::Status::failed: return Failure::error;
    case codex::Turn::Status::interrupted: return Failure::interrupted;
    case codex::Turn::Status::in_progress: break;
  }
  return Failure::lost;
}

Outcome outcome_on_readback(const Turn& turn, const codex::Result<std::vector<codex::Turn>>& thread) {
  const bool thread_was_unused = turn.anchor.previous_turn.empty() && !turn.seen_to_start;
  if (!thread) return thread_was_unused ? Outcome(NeverStarted()) : Failure::lost;
  const codex::Turn* found = turn_after(turn.anchor, *thread);
  if (found == nullptr) {
    return thread_was_unused || !thread->empty() ? Outcome(NeverStarted()) : Failure::lost;
  }
  if (found->label != turn.id()) return Failure::lost;
  return outcome_of(*found,
                    found->other_items > 0 ? Failure::quota_after_activity : Failure::quota_unwatched);
}

class CodexExecutor final : public Executor {
 public:
  CodexExecutor(io::Host host, codex::Client& codex) : host_(host), codex_(codex) {}

  io::Task<Prepared> prepare(const Placement& placement) override {
    const auto server = codex_.server();
    if (!server) co_return std::unexpected(Hold::readback_unavailable);
    const auto account = placement.on_api_pool ? codex::Account::api_pool : codex::Account::subscription;
    Anchor anchor{
        .executor = ExecutorKind::codex, .context = placement.context, .process = server->process()};

    codex::Result<codex::TurnId> last_turn = std::unexpected(codex::Failure::no_such_thread);
    if (!anchor.context.empty()) {
      last_turn = co_await server->load_thread(codex::ThreadId(anchor.context), account);
    }
    if (last_turn) {
      anchor.previous_turn = last_turn->text();
    } else if (last_turn.error() == codex::Failure::no_such_thread ||
               last_turn.error() == codex::Failure::refused) {
      const auto access = placement.read_only ? codex::Access::read_only : codex::Access::as_configured;
      const auto thread = co_await server->start_thread(account, access);
      if (!thread) co_return std::unexpected(Hold::readback_unavailable);
      anchor.context = thread->text();
    } else {
      const bool in_use = last_turn.error() == codex::Failure::thread_in_use;
      co_return std::unexpected(in_use ? Hold::session_busy : Hold::readback_unavailable);
    }
    co_return std::make_unique<Start>(*this, std::move(anchor), server);
  }

  io::Task<Outcome> adopt(const Turn& turn, const std::string& /*input*/) override {
    const auto server = codex_.server();
    if (!server || server->process() != turn.anchor.process) co_return co_await read_back(turn);
    // The store failed around the dispatch, but the process and our watch on it live on.
    const codex::ThreadId thread(turn.anchor.context);
    if (!server->has_sent(thread, turn.id())) co_return NeverStarted();
    co_return co_await conclude(turn, server->await_turn(thread));
  }

  // A thread that is gone passes for one that never had a turn.
  io::Task<bool> needs_start_on_record(const Turn& turn) override {
    if (turn.seen_to_start || !turn.anchor.previous_turn.empty()) co_return false;
    const auto server = codex_.server();
    if (!server) co_return false;
    co_return co_await server->await_start(codex::ThreadId(turn.anchor.context));
  }

  io::Task<> interrupt(const Turn& turn) override {
    const auto server = codex_.server();
    if (server) co_await server->interrupt(codex::ThreadId(turn.anchor.context));
  }

 private:
  class Start final : public Launch {
   public:
    Start(CodexExecutor& executor, Anchor anchor, std::shared_ptr<codex::Server> server)
        : Launch(std::move(anchor)), executor_(executor), server_(std::move(server)) {}

    bool is_open() override { return server_->alive(); }

    io::Task<Outcome> run(const Turn& turn, const std::string& input) override {
      return executor_.conclude(turn, server_->run_turn(codex::ThreadId(anchor().context), turn.id(), input));
    }

   private:
    CodexExecutor& executor_;
    std::shared_ptr<codex::Server> server_;
  };

  io::Task<Outcome> conclude(const Turn& turn, io::Task<codex::Result<codex::WatchedTurn>> watch) {
    const auto watched = co_await watch;
    if (watched) {
      co_return outcome_of(watched->turn,
                           watched->showed_activity ? Failure::quota_after_activity : Failure::quota);
    }
    if (watched.error() == codex::Failure::refused) co_return Failure::error;
    Outcome read = co_await read_back(turn);
    // We saw it start, whatever Codex has kept of it.
    if (watched.error() == codex::Failure::died_in_turn && std::holds_alternative<NeverStarted>(read)) {
      co_return Failure::lost;
    }
    co_return read;
  }

  io::Task<Outcome> read_back(const Turn& turn) {
    // Until the old process exits, it may yet start the turn, and a turn that it runs reads as interrupted.
    for (const io::Instant deadline = host_.clock.now() + unreadable_patience;
         host_.clock.now() < deadline;) {
      const auto server = host_.processes.running(turn.anchor.process) ? nullptr : codex_.server();
      if (server) {
        const auto thread = co_await server->read_turns(codex::ThreadId(turn.anchor.context));
        if (thread || thread.error() == codex::Failure::no_such_thread) {
          co_return outcome_on_readback(turn, thread);
        }
      }
      co_await host_.clock.sleep(poll_interval);
    }
    co_return Failure::lost;
  }

  io::Host host_;
  codex::Client& codex_;
};

}  // namespace

std::unique_ptr<Executor> make_codex_executor(io::Host host, codex::Client& codex) {
  return std::make_unique<CodexExecutor>(host, codex);
}

}  // namespace recovery::worker
