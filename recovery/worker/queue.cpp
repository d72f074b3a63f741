#include "recovery/worker/queue.hpp"

#include <fmt/core.h>

#include "recovery/io/race.hpp"

namespace recovery::worker {
namespace {

using namespace std::chrono_literals;

constexpr io::Duration interrupt_interval = 2s;
constexpr io::Duration interrupt_limit = 30s;

bool follows_antigravity_failure(const Case& known) {
  return known.turns.size() > 1 &&
         known.turns[known.turns.size() - 2].anchor.executor == ExecutorKind::antigravity;
}

Placement place(const Case& known, const Session& session) {
  const bool on_codex = known.turns.back().is_continuation() ||
                        session.on_codex_under_revision == known.policy->revision ||
                        known.policy->binding_for(known.request)->executor == ExecutorKind::codex;
  if (!on_codex) return {.executor = ExecutorKind::antigravity, .context = session.cascade};
  const bool on_api_pool = known.uses_api_pool();
  const bool needs_new_thread =
      follows_antigravity_failure(known) || session.thread_on_api_pool != on_api_pool;
  return {.executor = ExecutorKind::codex,
          .context = needs_new_thread ? "" : session.thread,
          .on_api_pool = on_api_pool};
}

std::string notice_of(const Turn& turn, Failure failure) {
  std::string_view cause = "the model's quota ran out";
  if (failure == Failure::error) cause = "the model reported an error";
  if (failure == Failure::interrupted) cause = "it was interrupted, and may have done part of the work";
  if (failure == Failure::lost) cause = "its outcome is unknown, and it may have done part of the work";
  return fmt::format("Attempt {} at this request failed: {}.", turn.attempt + 1, cause);
}

}  // namespace

io::Task<> Queue::advance(SessionId session) {
  const auto head = context_.store.due_in_queue(session, context_.wall());
  if (!head) co_return;
  const Case known = context_.store.load(*head);
  const Turn& turn = known.turns.back();
  if (turn.state == TurnState::dispatched) {
    co_await follow(turn, executor(turn.anchor.executor).adopt(turn, known.message().text));
  } else {
    co_await dispatch(known);
  }
}

io::Task<> Queue::dispatch(const Case& before) {
  Store& store = context_.store;
  const bool is_continuation = before.turns.back().is_continuation();
  std::optional<Look> seen;
  if (is_continuation) seen = co_await planner_.look(before);

  Placement placement;
  Executor::Prepared launch = nullptr;
  if ((seen || !is_continuation) && !planner_.obstacle(before, seen)) {
    placement = place(before, store.session(before.request.session));
    launch = co_await executor(placement.executor).prepare(placement);
  }
  const bool ready = launch && *launch;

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
  if (anchor.executor == ExecutorKind::codex) {
    session.thread = anchor.context;
    session.thread_on_api_pool = placement.on_api_pool;
  } else {
    session.cascade = anchor.context;
  }
  if (follows_antigravity_failure(known)) session.on_codex_under_revision = known.policy->revision;
  store.save(session);
  context_.log(turn.request, "runs on ", io::name_of(anchor.executor));
  return turn;
}

io::Task<> Queue::follow(const Turn& turn, io::Task<Outcome> run) {
  bool interrupting = false;
  const auto outcome = co_await io::unless(interrupt_once_withdrawn(turn, interrupting),
                                           outlast_interrupt(std::move(run), interrupting));
  auto record = [&] { record_outcome(turn, outcome.value_or(Failure::lost)); };
  co_await context_.store.transact("outcome", record);
}

io::Task<> Queue::interrupt_once_withdrawn(const Turn& turn, bool& interrupting) {
  io::Clock& clock = context_.host.clock;
  while (!withdrawal(context_.store.load(turn.request))) co_await context_.changed.wait();
  // Repeated until the turn ends: an interrupt may be lost, or overtake the turn that it is meant for.
  while (true) {
    interrupting = true;
    co_await io::within(clock, interrupt_limit, executor(turn.anchor.executor).interrupt(turn));
    interrupting = false;
    context_.changed.notify();
    co_await clock.sleep(interrupt_interval);
  }
}

// Antigravity's cancel names no turn, so one that is still on its way would end the next.
io::Task<Outcome> Queue::outlast_interrupt(io::Task<Outcome> run, const bool& interrupting) {
  Outcome outcome = co_await run;
  while (interrupting) co_await context_.changed.wait();
  co_return outcome;
}

void Queue::record_outcome(Turn turn, const Outcome& outcome) {
  Store& store = context_.store;
  if (std::holds_alternative<NeverStarted>(outcome)) {
    store.save(Turn{.request = turn.request, .attempt = turn.attempt});
    store.update(turn.request, RequestState::queued, std::nullopt, context_.wall());
    // Not at once, or a Codex that dies at every start would be restarted in a tight loop.
    planner_.hold(store.load(turn.request), Hold::readback_unavailable);
    return;
  }
  const Answer* answer = std::get_if<Answer>(&outcome);
  turn.state = answer != nullptr ? TurnState::completed : TurnState::failed;
  turn.ended_at = context_.wall();
  if (answer == nullptr) turn.failure = std::get<Failure>(outcome);
  store.save(turn);

  const Case known = store.load(turn.request);
  if (const auto reason = withdrawal(known)) {
    planner_.hold(known, *reason);
  } else if (turn.failure) {
    store.update(turn.request, RequestState::failed, std::nullopt, context_.wall());
    add_reply(known.message(), ReplyKind::notice, notice_of(turn, *turn.failure));
    context_.log(turn.request, "failed: ", io::name_of(*turn.failure));
  } else {
    store.update(turn.request, RequestState::answered, std::nullopt, std::nullopt);
    add_reply(known.message(), ReplyKind::answer,
              answer->text.empty() ? "The model finished without any text." : answer->text);
    context_.log(turn.request, "is answered");
  }
}

void Queue::add_reply(const Message& to, ReplyKind kind, std::string text) {
  // The App reads its replies from the store, so for it there is nothing more to deliver.
  const bool by_lark = to.channel == Channel::lark;
  context_.store.save(Reply{.id = ReplyId(context_.host.random.uuid()),
                            .request = to.id,
                            .kind = kind,
                            .text = std::move(text),
                            .state = by_lark ? ReplyState::pending : ReplyState::delivered,
                            .made_at = context_.wall()});
  if (by_lark) context_.store.schedule_delivery(to.id, context_.wall());
}

}  // namespace recovery::worker
