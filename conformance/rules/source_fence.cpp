#include "conformance/rules/requests.hpp"

namespace quotasim::rules {
namespace {

constexpr Duration look_lifetime = 120s;
/// How long a run may go on after a stop before the worker must have asked to interrupt it.
constexpr Duration interrupt_grace = 10s;

/// Whether the harness held up, lost or crashed anything between two times.
bool was_hindered(const History& history, Time from, Time to) {
  const auto is_between = [&](const auto& event) { return event.at >= from && event.at <= to; };
  const auto lasts_into = [&](const auto& delay) {
    return delay.at + delay->duration >= from && delay.at <= to;
  };
  return std::ranges::any_of(history.all<Disruption>(), is_between) ||
         std::ranges::any_of(history.all<OperationDelayed>(), lasts_into);
}

/// The worker's last look at a request before a continuation.
struct Look {
  Found<MessageFetched> message;
  Found<ChatListed> chat;
  std::optional<Time> began;

  Index message_seen_at() const { return message ? message.index : chat.index; }
};

Look last_look(const History& history, const Request& request, const Run& run) {
  const Time asked_at = run.start->asked_at;
  const auto is_recent = [&](const auto& read) {
    return read.at <= asked_at && asked_at - read.at <= look_lifetime + transit;
  };
  Look look;
  if (request.message.done->channel == Channel::app) {
    // Its source is inside the worker, so the question about capacity is all that shows of the look.
    if (const auto report = last_where<CapacityReported>(history, is_recent)) look.began = report->asked_at;
    return look;
  }
  look.message = last_where<MessageFetched>(
      history, [&](const auto& read) { return read->message == request.marker && is_recent(read); });
  // A listing that comes after the look's own was for something else, such as finding a reply.
  for (const auto& listing : history.all<ChatListed>()) {
    const bool has_its_own = look.message.before(look.chat.index);
    if (listing->chat == request.chat() && is_recent(listing) && !has_its_own) look.chat = listing;
  }
  if (look.message || look.chat) {
    look.began =
        std::min(look.message ? look.message.at : Time::max(), look.chat ? look.chat.at : Time::max());
  }
  return look;
}

std::optional<Breach> check_policy(const History& history, const Request& request, const Run& run,
                                   Time since) {
  const bool repairs = !run.start->repairs.name.empty();
  const bool falls_back = repairs || (request.runs.front().start->executor == Executor::antigravity &&
                                      run.start->executor == Executor::codex);
  const auto policies = possible_policies(history, since, run.start->asked_at);
  const auto allows = [&](const Found<PolicyChanged>& change) {
    return authorizes(history, change->policy, request) && (change->policy.flexible || !falls_back);
  };
  if (policies.empty() || std::ranges::any_of(policies, allows)) return std::nullopt;
  return breach(in_quotes(request.marker) + (repairs ? " had a repair" : " ran again") +
                    " though the policy forbade it",
                policies.front(), run.start);
}

std::optional<Breach> check_continuation(const History& history, const Request& request, const Run& run) {
  const Look look = last_look(history, request, run);
  const auto ran_again = [&](const char* though, const auto&... events) {
    return breach(in_quotes(request.marker) + " ran again though " + though, events..., look.message,
                  look.chat, run.start);
  };
  if (!look.began && request.message.done->channel == Channel::lark) {
    return ran_again("the worker had not read it in the last 120 s", request.message.done);
  }
  const Time since = look.began.value_or(run.start->asked_at - transit);
  const auto was_known = [&](const Writing& later) {
    const bool had_gone =
        history.first(&MessageRecalled::message, later.done->message).before(run.start.index);
    return later.acknowledged_before(since) ||
           (look.chat && !had_gone && later.done->channel == Channel::lark &&
            later.done->in_thread == request.message.done->in_thread && later.done.before(look.chat.index));
  };
  for (const Writing& stop : request.stops) {
    if (was_known(stop)) return ran_again("it had been stopped", stop.done, stop.acknowledged);
  }
  if (request.recall.acknowledged_before(since) || request.recall.done.before(look.message_seen_at())) {
    return ran_again("it had been recalled", request.recall.done, request.recall.acknowledged);
  }
  if (request.edit.before(look.message_seen_at()) && !may_be_known_only_as_edited(history, request)) {
    return ran_again("it had been edited", request.edit);
  }
  for (const Writing& later : request.later_messages) {
    if (was_known(later)) return ran_again("a later message had come", later.done, later.acknowledged);
  }
  if (auto found = check_interrupt(history, request, run)) return found;
  return check_policy(history, request, run, since);
}

std::optional<Breach> check_send(const Request& request, const Found<TurnSent>& sent) {
  for (const Writing& stop : request.stops) {
    if (stop.acknowledged.before(sent.index)) {
      return breach(in_quotes(request.marker) + " was sent after its stop was acknowledged", stop.done,
                    stop.acknowledged, sent);
    }
  }
  if (!request.recall.acknowledged.before(sent.index)) return std::nullopt;
  return breach(in_quotes(request.marker) + " was sent after its recall was acknowledged",
                request.recall.acknowledged, sent);
}

std::optional<Breach> check_request(const History& history, const Request& request) {
  for (std::size_t run = 1; run < request.runs.size(); ++run) {
    if (auto found = check_continuation(history, request, request.runs[run])) return found;
  }
  for (const Run& repair : request.repairs) {
    if (auto found =
            check_policy(history, request, repair, repair.start->asked_at - look_lifetime - transit)) {
      return found;
    }
  }
  for (const auto& sent : history.all<TurnSent>()) {
    if (sent->request != request.marker) continue;
    if (auto found = check_send(request, sent)) return found;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Breach> check_interrupt(const History& history, const Request& request, const Run& run) {
  const Time end = run.end ? run.end.at : history.events().back().at;
  for (const Writing& stop : request.stops) {
    if (!stop.acknowledged || run.interrupt) continue;
    const Time since = std::max(stop.acknowledged.at, run.start.at);
    if (end <= since + interrupt_grace ||
        was_hindered(history, run.start->asked_at - transit, since + interrupt_grace)) {
      continue;
    }
    return breach(in_quotes(request.marker) + " was stopped, and its run was not interrupted",
                  stop.acknowledged, run.start, run.end);
  }
  return std::nullopt;
}

Breaches original_source_fence(const History& history) {
  Breaches breaches;
  for (const Request& request : requests_in(history)) {
    if (auto found = check_request(history, request)) breaches.push_back(std::move(*found));
  }
  return breaches;
}

}  // namespace quotasim::rules
