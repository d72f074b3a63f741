#include "recovery/worker/queue.hpp"

#include "recovery/io/race.hpp"
#include "recovery/worker/outcome.hpp"

namespace recovery::worker {
namespace {

using namespace std::chrono_literals;

constexpr io::Duration interrupt_interval = 2s;
constexpr io::Duration interrupt_limit = 30s;
/// The owner does not know of a repair, and so would not think of stopping one that holds up the session.
constexpr io::Duration repair_limit = 5min;

bool is_fallback(const Case& known) {
  const std::size_t turns = known.turns.size();
  return turns > 1 && known.turns[turns - 2].anchor.executor == ExecutorKind::antigravity;
}

Placement place(const Case& known, const Session& session) {
  const bool on_codex = known.is_recovery() || session.on_codex_under_revision == known.policy->revision ||
                        known.policy->binding_for(known.request)->executor == ExecutorKind::codex;
  if (!on_codex) return {.executor = ExecutorKind::antigravity, .context = session.cascade};
  const bool on_api_pool = known.uses_api_pool();
  const bool needs_new_thread =
      is_fallback(known) || known.is_repair() || session.thread_on_api_pool != on_api_pool;
  return {.executor = ExecutorKind::codex,
          .context = needs_new_thread ? "" : session.thread,
          .on_api_pool = on_api_pool,
          .read_only = known.is_repair()};
}

}  // namespace

io::Task<> Queue::advance(SessionId session) {
  const auto head = context_.store.due_in_queue(session, context_.wall());
  if (!head) co_return;
  const Case known = context_.store.load(*head);
  const Turn& turn = known.turns.back();
  if (turn.state == TurnState::dispatched) {
    context_.log(turn.request, "is looked for on ", io::name_of(turn.anchor.executor));
    co_await follow(turn, executor(turn.anchor.executor).adopt(turn, known.message().text));
  } else {
    co_await dispatch(known);
  }
}

io::Task<> Queue::dispatch(const Case& before) {
  Store& store = context_.store;
  std::optional<Look> seen;
  if (before.is_recovery()) seen = co_await planner_.begin_look(before);

  Placement placement;
  Executor::Prepared launch = nullptr;
  if ((seen || !before.is_recovery()) && !planner_.obstacle(before, seen)) {
    placement = place(before, store.session(before.request.session));
    launch = co_await executor(placement.executor).prepare(placement);
  }
  const bool ready = launch && *launch;
  if (seen) co_await planner_.finish_look(before, *seen);

  // Commit before the first byte leaves. A restart that found no record would take the request for untouched.
  auto commit = [&]() -> std::optional<Turn> {
    const Case known = store.load(before.message().id);
    std::optional<Hold> unprepared = launch ? std::nullopt : std::optional(launch.error());
    if (ready && !(*launch)->is_open()) unprepared = Hold::readback_unavailable;
    if (const auto reason = first_of(planner_.obstacle(known, seen), unprepared)) {
      planner_.hold(known, *reason);
      return std::nullopt;
    }
    if (!ready || known.policy->revision != before.policy->revision) return std::nullopt;
    return record_dispatch(known, placement, (*launch)->anchor());
  };
  const std::string_view transaction = ready ? "dispatch" : "hold";
  const std::optional<Turn> turn = co_await store.transact(transaction, commit);
  if (turn) co_await follow(*turn, (*launch)->run(*turn, before.message().text));
}

Turn Queue::record_dispatch(const Case& known, const Placement& placement, const Anchor& anchor) {
  Store& store = context_.store;
  Turn turn = known.turns.back();
  turn.state = TurnState::dispatched;
  turn.anchor = anchor;
  turn.dispatched_at = context_.wall();
  store.save(turn);
  store.update(turn.request, RequestState::running, std::nullopt, context_.wall());

  Session session = store.session(known.request.session);
  if (anchor.executor == ExecutorKind::antigravity) {
    session.cascade = anchor.context;
  } else if (!placement.read_only) {
    session.thread = anchor.context;
    session.thread_on_api_pool = placement.on_api_pool;
  }
  if (is_fallback(known)) session.on_codex_under_revision = known.policy->revision;
  store.save(session);
  context_.log(turn.request, "runs on ", io::name_of(anchor.executor));
  return turn;
}

io::Task<> Queue::follow(const Turn& turn, io::Task<Outcome> run) {
  bool interrupting = false;
  const auto outcome =
      co_await io::unless(supervise(turn, interrupting), outlast_interrupt(std::move(run), interrupting));
  auto record = [&] { record_outcome(context_, planner_, turn, outcome.value_or(Failure::lost)); };
  co_await context_.store.transact("outcome", record);
}

io::Task<> Queue::record_start(Turn turn) {
  turn.seen_to_start = co_await executor(turn.anchor.executor).needs_start_on_record(turn);
  auto save = [&] { context_.store.save(turn); };
  if (turn.seen_to_start) co_await context_.store.transact("started", save);
}

// It never ends by itself.
io::Task<> Queue::supervise(const Turn& turn, bool& interrupting) {
  io::Clock& clock = context_.host.clock;
  co_await record_start(turn);
  Case known = context_.store.load(turn.request);
  const io::Instant deadline = known.is_repair() ? clock.now() + repair_limit : io::never;
  while (!withdrawal(known) && clock.now() < deadline) {
    co_await context_.withdrawn.wait(deadline);
    known = context_.store.load(turn.request);
  }
  context_.log(turn.request, "is interrupted");
  // Repeated until the turn ends: an interrupt may be lost, or overtake the turn that it is meant for.
  while (true) {
    interrupting = true;
    co_await io::within(clock, interrupt_limit, executor(turn.anchor.executor).interrupt(turn));
    interrupting = false;
    interrupt_ended_.notify();
    co_await clock.sleep(interrupt_interval);
  }
}

// Antigravity's cancel names no turn, so one that is still on its way would end the next.
io::Task<Outcome> Queue::outlast_interrupt(io::Task<Outcome> run, const bool& interrupting) {
  Outcome outcome = co_await run;
  while (interrupting) co_await interrupt_ended_.wait();
  co_return outcome;
}

}  // namespace recovery::worker
