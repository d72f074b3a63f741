#include "recovery/worker/planner.hpp"

#include "recovery/io/race.hpp"
#include "recovery/worker/intake.hpp"

namespace recovery::worker {

namespace lark = clients::lark;

io::Task<> Planner::review(RequestId id) {
  Store& store = context_.store;
  const Case before = store.load(id);
  if (before.request.state != RequestState::failed) co_return;
  std::optional<Look> seen = co_await begin_look(before);
  if (seen) co_await finish_look(before, *seen);

  // The chat was not held during the look, so everything in the store is read again.
  auto reserve = [&] {
    const Case known = store.load(id);
    if (const auto reason = obstacle(known, seen)) {
      hold(known, *reason);
    } else if (seen && known.is_repair()) {
      store.update(id, RequestState::queued, std::nullopt, context_.wall());
    } else if (seen) {
      const Turn continuation{.request = id, .attempt = known.turns.back().attempt + 1};
      store.save(continuation);
      store.update(id, RequestState::queued, std::nullopt, context_.wall());
      context_.log(id, "reserves attempt ", std::to_string(continuation.attempt));
    }
  };
  const std::string_view transaction = seen ? "reserve" : "hold";
  co_await store.transact(transaction, reserve);
}

io::Task<std::optional<Look>> Planner::begin_look(const Case& known) {
  if (obstacle(known, std::nullopt)) co_return std::nullopt;
  io::Clock& clock = context_.host.clock;
  Look seen{.source_read_at = clock.now(), .policy_revision = known.policy->revision};
  for (const Turn& turn : known.turns) {
    if (turn.state != TurnState::failed) continue;
    const auto doubt = co_await means_.routes.at(turn.anchor.executor)->prove(turn, known.message().text);
    seen.objection = first_of(seen.objection, doubt);
  }
  if (seen.objection && is_final(*seen.objection)) co_return seen;

  CapacityProbe& probe = known.uses_api_pool() ? *means_.steward_capacity : *means_.ordinary_capacity;
  seen.capacity_asked_at = clock.now();
  seen.capacity = co_await io::within(clock, observation_lifetime, probe.available());

  co_return seen;
}

io::Task<> Planner::finish_look(const Case& known, Look& seen) {
  if (known.message().channel != Channel::lark || (seen.objection && is_final(*seen.objection))) co_return;
  seen.source_read_at = context_.host.clock.now();
  const auto doubt = co_await check_source(known.message());
  seen.objection = first_of(seen.objection, doubt);
}

io::Task<std::optional<Hold>> Planner::check_source(const Message& message) {
  const auto source = co_await lark_.read(lark::MessageId(message.id.text()));
  if (!source) {
    co_return source.error() == lark::Failure::gone ? Hold::source_changed : Hold::source_unavailable;
  }
  if (!source->plain_text || source->text != message.text) co_return Hold::source_changed;

  auto chat = co_await lark_.list(source->chat, message.written_at);
  if (!chat) co_return Hold::source_unavailable;
  if (!source->thread.empty()) {
    const auto thread = co_await lark_.list_thread(source->thread);
    if (!thread) co_return Hold::source_unavailable;
    chat->insert(chat->end(), thread->begin(), thread->end());
  }
  for (const lark::Message& listed : *chat) {
    if (listed.id == source->id) {
      if (listed.deleted || listed.text != message.text) co_return Hold::source_changed;
    } else if (listed.from_user && !listed.deleted && listed.created_at >= message.written_at) {
      // Its event may be hours late. Stored now, it counts as a stop or as later input like any other.
      co_await accept(context_, from_lark(listed));
    }
  }
  co_return std::nullopt;
}

std::optional<Hold> Planner::obstacle(const Case& known, const std::optional<Look>& look) const {
  const auto stored = stored_obstacle(known, means_.routes, context_.wall());
  return look ? first_of(stored, observed_obstacle(known, *look, context_.host.clock.now())) : stored;
}

void Planner::hold(const Case& known, Hold reason) const {
  const RequestId& id = known.message().id;
  if (known.request.hold != reason) context_.log(id, "is held: ", io::name_of(reason));
  if (!is_final(reason)) {
    // Repairs can pile up, and their looks would keep the owner's requests from the head of the queue.
    const RequestState state = known.is_repair() ? RequestState::failed : known.request.state;
    context_.store.update(id, state, reason, next_look(known, means_.routes, reason, context_.wall()));
    return;
  }
  context_.store.update(id, RequestState::ended, reason, std::nullopt);
  if (Turn last = known.turns.back(); last.state == TurnState::queued) {
    last.state = TurnState::cancelled;
    context_.store.save(last);
  }
}

}  // namespace recovery::worker
