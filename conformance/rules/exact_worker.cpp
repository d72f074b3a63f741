// What the recovery library's worker does beyond the rules. No generated story has expectations, so these
// stand in.
#include "conformance/rules/requests.hpp"

namespace quotasim::rules {
namespace {

std::optional<Breach> check_proof(const History& history, const Request& request, const Run& failed,
                                  const Run& run) {
  const auto ran_again = [&](const char* though, const auto&... events) {
    return breach(in_quotes(request.marker) + " ran again though " + though, failed.end, events...,
                  run.start);
  };
  const auto read = last_where<ContextRead>(history, [&](const auto& readback) {
    return readback->context == failed.start->context && failed.end.before(readback.index) &&
           readback.at <= run.start->asked_at;
  });
  if (!read) return ran_again("its failed turn was never read back");
  // A revert can take away a later turn's steps, and leave this one's as they were.
  const auto rewrite = last_where<Disruption>(history, [&](const auto& any) {
    return any->kind == DisruptionKind::rewrite && any.before(read.index);
  });
  const auto obscured = last_where<RunObscured>(history, [&](const auto& change) {
    return change->run == failed.start->run && change->shows && change.before(read.index) &&
           change.index > rewrite.index;
  });
  if (obscured) return ran_again("readback showed more than an input and an error", obscured, read);
  if (failed.start->executor == Executor::codex) {
    const auto crash = last_where<Disruption>(history, [&](const auto& disruption) {
      return disruption->kind == DisruptionKind::crash && failed.start.before(disruption.index) &&
             disruption.before(failed.end.index);
    });
    return crash ? std::optional(ran_again("nobody had watched its failed turn to the end", crash))
                 : std::nullopt;
  }

  const auto restless = history.first(&ObstacleChanged::obstacle, Obstacle::restless_readback);
  return restless.before(read.index) ? std::optional(ran_again("no two readbacks were equal", restless, read))
                                     : std::nullopt;
}

/// Whether `later` ran first, though the worker had both in hand while it was still busy with a third.
std::optional<Breach> check_order(const History& history, const Request& earlier, const Request& later) {
  const auto is_later = [&](const Writing& writing) { return writing.done->message == later.marker; };
  if (earlier.runs.empty() || later.runs.empty() || std::ranges::none_of(earlier.later_messages, is_later)) {
    return std::nullopt;
  }
  const auto& overtaking = later.runs.front().start;
  const auto busy = last_where<RunStarted>(history, [&](const auto& start) {
    const auto written = history.first(&MessageWritten::message, owner_of(*start.fact));
    const auto end = history.first(&RunEnded::run, start->run);
    return written && written->chat == later.chat() && start.before(overtaking.index) &&
           earlier.message.acknowledged.before(end.index) && end.at <= overtaking->asked_at;
  });
  const bool was_rebound = std::ranges::any_of(history.all<PolicyChanged>(),
                                               [](const auto& change) { return change->policy.rebound; });
  if (!busy || was_rebound || earlier.runs.front().start->asked_at < overtaking->asked_at) {
    return std::nullopt;
  }
  return breach(
      in_quotes(later.marker) + " ran before " + in_quotes(earlier.marker) + ", which was written first",
      earlier.message.done, later.message.done, earlier.message.acknowledged, overtaking);
}

/// A first run needs its authorization, and runs where the policy says unless recovery has moved its session.
std::optional<Breach> check_placement(const History& history, const Request& request) {
  const auto& start = request.runs.front().start;
  const auto policies = possible_policies(history, start->asked_at - transit, start->asked_at);
  // A continuation or repair need not have left a run, but it began with word of capacity.
  const bool was_moved = history.first(&CapacityReported::available, true).before(start.index);
  const auto allows = [&](const Found<PolicyChanged>& change) {
    const Policy& policy = change->policy;
    const bool on_codex = start->executor == Executor::codex;
    return authorizes(history, policy, request) &&
           (policy.executor == start->executor || (on_codex && was_moved)) &&
           (!on_codex || start->on_api_pool == policy.on_api_pool());
  };
  if (policies.empty() || std::ranges::any_of(policies, allows)) return std::nullopt;
  return breach(in_quotes(request.marker) + " did not run as the policy says", policies.back(), start);
}

/// What the history must show for a hold reason to be true, where that is simple to say.
bool bears_out(const History& history, const Request& request, std::string_view hold) {
  const auto policies = possible_policies(history, request.message.done.at, Time::max());
  const auto under_some_policy = [&](auto test) {
    return std::ranges::any_of(policies, [&](const auto& change) { return test(change->policy); });
  };
  const bool disrupted = !history.all<Disruption>().empty();
  if (hold == "stopped") return request.maybe_stopped;
  if (hold == "source_changed") return request.edit || request.recall.done;
  if (hold == "later_input") return request.maybe_followed;
  if (hold == "fallback_disabled") {
    return under_some_policy([](const Policy& policy) { return !policy.flexible; });
  }
  if (hold == "unauthorized") {
    return under_some_policy([&](const Policy& policy) {
      return !policy.owner_allowed || policy.rebound != policies.front()->policy.rebound;
    });
  }
  if (hold == "not_recoverable") {
    return request.chat() == Chat::group || request.message.done->form != Form::text;
  }
  if (disrupted || request.runs.empty()) return true;
  if (hold == "attempts_spent") return request.runs.size() > allowed_waits(history, request).size();
  if (hold == "not_quota") return request.runs.back().ended_as(RunEnd::error);
  return hold != "effect_observed" || request.runs.back().effect || request.runs.back().obscured;
}

}  // namespace

Breaches exact_replies(const History& history) {
  Breaches breaches;
  for (const Request& request : requests_in(history)) {
    const auto wrong = [&](const std::string& what) {
      breaches.push_back(breach(what + " of " + in_quotes(request.marker) + " is not what it should be",
                                request.message.done));
    };
    std::string answer;
    std::size_t notices = 0;
    for (const std::string& text : replies_to(history, request)) {
      if (!text.starts_with("Attempt ")) {
        answer += text.starts_with('(') ? text.substr(text.find('\n') + 1) : text;
      } else if (!text.starts_with("Attempt " + std::to_string(++notices) + " ") &&
                 !history.first(&ReplyRefused::under, request.marker)) {
        wrong("the attempt in a notice");
      }
    }
    if (answer.empty()) continue;
    const std::string prose =
        request.runs.empty() || !request.runs.back().end ? "" : request.runs.back().end->prose;
    const bool may_lack_parts = request.maybe_stopped || request.recall.done ||
                                history.first(&ReplyRefused::under, request.marker) ||
                                history.first(&ObstacleChanged::obstacle, Obstacle::lasting_fault);
    if (may_lack_parts ? !prose.contains(answer) : prose != answer) wrong("the text in the answer");
  }
  return breaches;
}

Breaches exact_proof(const History& history) {
  Breaches breaches;
  for (const Request& request : requests_in(history)) {
    for (std::size_t place = 1; place < request.runs.size(); ++place) {
      for (const Run& failed : std::span(request.runs).first(place)) {
        if (!failed.ended_as(RunEnd::quota)) continue;
        if (auto found = check_proof(history, request, failed, request.runs[place])) {
          breaches.push_back(std::move(*found));
        }
      }
    }
  }
  return breaches;
}

Breaches exact_queue(const History& history) {
  Breaches breaches;
  const std::vector<Request> requests = requests_in(history);
  for (const Request& request : requests) {
    for (const Request& later : requests) {
      if (auto found = check_order(history, request, later)) breaches.push_back(std::move(*found));
    }
    if (request.runs.empty()) continue;
    if (auto found = check_placement(history, request)) breaches.push_back(std::move(*found));
    if (auto found = check_interrupt(history, request, request.runs.front())) {
      breaches.push_back(std::move(*found));
    }
  }
  return breaches;
}

Breaches exact_hold(const History& history) {
  Breaches breaches;
  const std::vector<Request> requests = requests_in(history);
  for (const auto& read : history.all<RequestRead>()) {
    const auto request = std::ranges::find(requests, read->request, &Request::marker);
    if (request == requests.end() || read->hold.empty() || bears_out(history, *request, read->hold)) continue;
    breaches.push_back(
        breach(in_quotes(read->request) + " is held as " + read->hold + ", for which nothing gave cause",
               request->message.done, read));
  }
  return breaches;
}

}  // namespace quotasim::rules
