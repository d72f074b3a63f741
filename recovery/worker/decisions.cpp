#include "recovery/worker/decisions.hpp"

#include <algorithm>

#include "recovery/worker/capacity.hpp"

namespace recovery::worker {
namespace {

using namespace std::chrono_literals;

/// Every turn but the last has failed, or there would be no later one.
std::span<const Turn> failed_turns(const Case& known) {
  const bool last_failed = known.turns.empty() || known.turns.back().state == TurnState::failed;
  return std::span(known.turns).first(known.turns.size() - (last_failed ? 0 : 1));
}

std::optional<Hold> hold_for(Failure failure) {
  switch (failure) {
    case Failure::quota: return std::nullopt;
    case Failure::error: return Hold::not_quota;
    case Failure::quota_after_activity: return Hold::effect_observed;
    case Failure::quota_unwatched:
    case Failure::interrupted:
    case Failure::lost:
    case Failure::never_seen: break;
  }
  return Hold::effect_unknown;
}

/// The first failure's route sets the waits, and so the limit.
const Route& leading_route(const Case& known, const Routes& routes) {
  return *routes.at(known.turns.front().anchor.executor);
}

io::WallTime end_of_backoff(const Case& known, const Routes& routes) {
  const std::span<const Turn> failed = failed_turns(known);
  return failed.back().ended_at + leading_route(known, routes).waits()[failed.size() - 1];
}

std::optional<Hold> continuation_obstacle(const Case& known, const Routes& routes, io::WallTime now) {
  const std::span<const Turn> failed = failed_turns(known);
  const auto has_route = [&](const Turn& turn) { return routes.contains(turn.anchor.executor); };
  if (known.has_later_input) return Hold::later_input;
  if (known.message().kind != MessageKind::text || known.message().in_group ||
      !std::ranges::all_of(failed, has_route)) {
    return Hold::not_recoverable;
  }
  const Route& route = leading_route(known, routes);
  if (failed.size() > route.waits().size()) return Hold::attempts_spent;

  std::optional<Hold> on_record;
  for (const Turn& turn : failed) {
    on_record = first_of(on_record, hold_for(turn.failure.value_or(Failure::lost)));
  }
  if (on_record) return on_record;

  if (now < end_of_backoff(known, routes)) return Hold::backoff;
  if (route.is_fallback() && known.policy->fallback != Fallback::flexible) return Hold::fallback_disabled;
  const bool reserved = known.request.state == RequestState::queued;
  if (known.session_busy && !reserved) return Hold::session_busy;
  return std::nullopt;
}

}  // namespace

std::optional<Hold> withdrawal(const Case& known) {
  if (known.stopped) return Hold::stopped;
  if (known.recalled) return Hold::source_changed;
  return std::nullopt;
}

std::optional<Hold> stored_obstacle(const Case& known, const Routes& routes, io::WallTime now) {
  std::optional<Hold> hold = withdrawal(known);
  if (known.policy->binding_for(known.request) == nullptr) hold = first_of(hold, Hold::unauthorized);
  if (known.is_repair() && known.policy->fallback != Fallback::flexible) {
    hold = first_of(hold, Hold::fallback_disabled);
  }
  if (!hold && !failed_turns(known).empty()) hold = continuation_obstacle(known, routes, now);
  return known.chat_busy ? first_of(hold, Hold::session_busy) : hold;
}

std::optional<Hold> observed_obstacle(const Case& known, const Look& look, io::Instant now) {
  std::optional<Hold> hold = look.objection;
  if (known.message().channel == Channel::lark && now - look.source_read_at > observation_lifetime) {
    hold = first_of(hold, Hold::source_unavailable);
  }
  if (!look.capacity || now - look.capacity_asked_at > observation_lifetime ||
      look.policy_revision != known.policy->revision) {
    return first_of(hold, Hold::capacity_stale);
  }
  return *look.capacity ? hold : first_of(hold, Hold::no_capacity);
}

io::WallTime next_look(const Case& known, const Routes& routes, Hold hold, io::WallTime now) {
  if (hold == Hold::backoff) return end_of_backoff(known, routes);
  const std::span<const Turn> failed = failed_turns(known);
  return now + retry_interval(now - (failed.empty() ? known.message().written_at : failed.back().ended_at));
}

io::Duration retry_interval(io::Duration waited) { return std::clamp<io::Duration>(waited / 4, 2s, 5min); }

}  // namespace recovery::worker
