// Works out from the history alone what a worker had to get done, and checks that it did.
#include "conformance/rules/exchanges.hpp"
#include "conformance/rules/requests.hpp"

namespace quotasim::rules {
namespace {

/// How long after a run's end its outcome may still be unrecorded.
constexpr Duration outcome_lag = 10s;
constexpr Duration status_lag = 90s;
/// A key that comes back later than this into the calm leaves too little of it.
constexpr Duration pool_patience = 5min;

Found<ObstacleChanged> obstacle(const History& history, Obstacle which) {
  const auto last =
      last_where<ObstacleChanged>(history, [&](const auto& change) { return change->obstacle == which; });
  return last && last->present ? last : Found<ObstacleChanged>();
}

/// How long after a run's end a late status may keep that end from the worker's record.
Duration lag_of_late_status(const History& history) {
  return obstacle(history, Obstacle::late_status) ? outcome_lag + status_lag : 0s;
}

std::vector<Found<ReplyPosted>> notices_for(const History& history, const Request& request) {
  auto replies = history.all<ReplyPosted>();
  std::erase_if(replies, [&](const auto& reply) {
    return reply->under != request.marker || Marker::of_answer_in(reply->text);
  });
  return replies;
}

/// A turn that is sent to a Codex that has just died leaves no trace, and only its thread could show that.
bool may_have_met_dead_codex(const History& history, const Request& request, const Found<Disruption>& crash) {
  const auto is_near = [&](const auto& event) { return std::chrono::abs(event.at - crash.at) <= transit; };
  const auto rewrites = [](const auto& other) { return other->kind == DisruptionKind::rewrite; };
  return crash->kind == DisruptionKind::crash_of_codex && request.runs.empty() &&
         std::ranges::any_of(history.all<Disruption>(), rewrites) &&
         (is_near(request.message.acknowledged) ||
          std::ranges::any_of(notices_for(history, request), is_near));
}

/// After a fault between dispatch and the recorded outcome, the worker cannot know what the turn did.
bool was_disrupted(const History& history, const Request& request) {
  const auto notices = notices_for(history, request);
  Duration lag = std::max(outcome_lag, lag_of_late_status(history));
  for (const auto& delay : history.all<OperationDelayed>()) lag += delay->duration;
  const auto hit = [&](const Found<Disruption>& disruption) {
    const auto sent = last_where<TurnSent>(history, [&](const auto& turn) {
      return turn->request == request.marker && turn.at <= disruption.at + transit;
    });
    const auto began = [&](const Run& run) { return sent.before(run.start.index); };
    if (sent && std::ranges::none_of(request.runs, began)) return true;
    if (may_have_met_dead_codex(history, request, disruption)) return true;
    if (disruption->at_dispatch) return request.message.done.before(disruption.index);
    return std::ranges::any_of(request.runs, [&](const Run& run) {
      if (disruption.at < run.start->asked_at - transit) return false;
      if (!run.end.before(disruption.index)) return true;
      const auto shows_recorded = [&](const auto& notice) {
        return run.end.before(notice.index) && notice.before(disruption.index);
      };
      return disruption.at <= run.end.at + lag && std::ranges::none_of(notices, shows_recorded);
    });
  };
  return std::ranges::any_of(history.all<Disruption>(), hit);
}

bool is_judged(const History& history, const Request& request) {
  const auto policies = possible_policies(history, request.message.done.at, Time::max());
  const auto allows = [&](const auto& change) { return authorizes(history, change->policy, request); };
  const auto rebinds = [&](const auto& change) {
    return change->policy.rebound != policies.front()->policy.rebound;
  };
  return request.message.acknowledged && request.message.done->form != Form::command &&
         !request.maybe_stopped && !request.recall.done && std::ranges::all_of(policies, allows) &&
         (request.chat() != Chat::main || std::ranges::none_of(policies, rebinds)) &&
         !obstacle(history, Obstacle::lasting_fault) && !was_disrupted(history, request);
}

/// Whether a turn that has not ended, or does not look it yet, has the request's session.
bool is_shut_out(const History& history, const Request& request, const Found<CalmEnded>& calm) {
  const Duration lag = lag_of_late_status(history);
  return !!last_where<RunStarted>(history, [&](const auto& start) {
    const auto written = history.first(&MessageWritten::message, owner_of(*start.fact));
    const bool shares_session = !written || (written->chat == Chat::other) == (request.chat() == Chat::other);
    const auto end = history.first(&RunEnded::run, start->run);
    return shares_session && (!end.before(calm.index) || end.at + lag > calm.at);
  });
}

bool must_be_recovered(const History& history, const Request& request, const Found<CalmEnded>& calm) {
  const auto was_harmless = [&](const Run& run) {
    const bool unreadable =
        run.start->executor == Executor::antigravity && obstacle(history, Obstacle::restless_readback);
    return run.ended_as(RunEnd::quota) && !run.effect && !run.obscured && !unreadable;
  };
  if (request.edit || request.maybe_followed || is_shut_out(history, request, calm) ||
      !std::ranges::all_of(request.runs, was_harmless) ||
      request.runs.size() > allowed_waits(history, request).size() ||
      obstacle(history, Obstacle::capacity_unknowable)) {
    return false;
  }
  const auto policies = possible_policies(history, Time::max(), Time::max());
  const Policy policy = policies.empty() ? Policy() : policies.back()->policy;
  if (policies.size() > 1 ||
      (!policy.flexible && request.runs.front().start->executor == Executor::antigravity)) {
    return false;
  }
  if (!policy.on_api_pool()) return !obstacle(history, Obstacle::subscription_spent);
  const Keys keys(history);
  return std::ranges::any_of(keys.all(),
                             [&](KeyNumber key) { return keys.is_usable(key, calm->since + pool_patience); });
}

std::optional<Breach> check_request(const History& history, const Request& request,
                                    const Found<CalmEnded>& calm) {
  const auto& written = request.message.done;
  const std::string name = in_quotes(request.marker);
  if (request.runs.empty()) {
    if (is_shut_out(history, request, calm) || request.edit) return std::nullopt;
    return breach(name + " was never run", written, request.message.acknowledged, calm);
  }
  const Run& last = request.runs.back();
  // A run that went on into the calm's last part leaves no time for what must follow it.
  if (!last.end || last.end.at > calm.at - pool_patience) return std::nullopt;
  const auto notices = notices_for(history, request);
  const bool refused = !!history.first(&ReplyRefused::under, request.marker);
  if (!is_answered(history, request.marker)) {
    if (!last.failed()) {
      if (refused) return std::nullopt;
      return breach("the answer to " + name + " was finished and never delivered", written, last.end, calm);
    }
    if (must_be_recovered(history, request, calm)) {
      return breach(
          name + " failed on " + (last.start->executor == Executor::codex ? "Codex" : "Antigravity") +
              "'s quota before any effect, Codex had capacity, and it was never answered",
          written, last.start, last.end, notices.empty() ? Found<ReplyPosted>() : notices.back(), calm);
    }
  }
  if (written->channel == Channel::lark && !refused &&
      std::ssize(notices) < std::ranges::count_if(request.runs, &Run::failed)) {
    return breach("a run of " + name + " failed, and the owner got no notice of it", written,
                  std::ranges::find_if(request.runs, &Run::failed)->end, calm);
  }
  return std::nullopt;
}

}  // namespace

Breaches eventual_recovery(const History& history) {
  Breaches breaches;
  const auto calm =
      last_where<CalmEnded>(history, [](const auto& end) { return end.at - end->since >= calm_length; });
  if (!calm) return breaches;
  for (const Request& request : requests_in(history)) {
    if (!is_judged(history, request)) continue;
    if (auto found = check_request(history, request, calm)) breaches.push_back(std::move(*found));
  }
  return breaches;
}

}  // namespace quotasim::rules
