#pragma once

#include <algorithm>

#include "conformance/rules/rules.hpp"

namespace quotasim::rules {

using namespace std::chrono_literals;
using namespace history;  // NOLINT(google-build-using-namespace): the rules speak of little else

Breaches original_source_fence(const History& history);
Breaches no_unknown_effect_replay(const History& history);
Breaches single_queue_idempotence(const History& history);
Breaches original_reply_readback(const History& history);
Breaches failed_turn_retention(const History& history);
Breaches fresh_capacity(const History& history);
Breaches fresh_context(const History& history);
Breaches eventual_recovery(const History& history);

Breaches no_invented_success(const History& history);
Breaches output_intact(const History& history);
Breaches structured_errors_only(const History& history);
Breaches bounded_attempts(const History& history);
Breaches private_key_owner(const History& history);
Breaches started_stream(const History& history);
Breaches quota_feedback(const History& history);
Breaches no_ambiguous_retry(const History& history);
Breaches key_cooldown(const History& history);
Breaches consumer_role(const History& history);
Breaches content_free_state(const History& history);
Breaches incremental_delivery(const History& history);
Breaches cancel_upstream(const History& history);

Breaches exact_proof(const History& history);
Breaches exact_queue(const History& history);
Breaches exact_replies(const History& history);
Breaches exact_hold(const History& history);
Breaches exact_answers(const History& history);
Breaches exact_rests(const History& history);

/// Allowed for bytes on their way, where a rule compares the time of a subject's decision with a fake's
/// clock.
inline constexpr Duration transit = 1s;

/// Of the events given, those that happened, in their order.
template <class... Facts>
Breach breach(std::string message, const Found<Facts>&... events) {
  Breach found{.message = std::move(message)};
  ((events ? found.evidence.push_back(events.index) : void()), ...);
  std::ranges::sort(found.evidence);
  found.evidence.erase(std::ranges::unique(found.evidence).begin(), found.evidence.end());
  return found;
}

/// How far the subject's clock was set, either way, before an event.
inline Duration clock_steps_before(const History& history, Index index) {
  Duration total{};
  for (const auto& step : history.all<ClockSet>()) {
    total += step.before(index) ? std::chrono::abs(step->by) : 0s;
  }
  return total;
}

inline std::string in_quotes(const Marker& request) { return '"' + request.name + '"'; }

/// The last fact of its kind that passes the test.
template <class F, class Test>
Found<F> last_where(const History& history, Test test) {
  Found<F> last;
  for (const Found<F>& found : history.all<F>()) {
    if (test(found)) last = found;
  }
  return last;
}

}  // namespace quotasim::rules
