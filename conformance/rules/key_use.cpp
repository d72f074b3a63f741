// The rules on which key a relay picks, and for whom.
#include <set>

#include "conformance/rules/exchanges.hpp"
#include "conformance/rules/requests.hpp"

namespace quotasim::rules {
namespace {

/// A cooldown is lost in a restart if it could not be stored, or if the clock that it was stored by was set.
bool was_forgotten(const History& history, const Call& refused, const Exchange& later) {
  bool write_failed = clock_steps_before(history, later.ask.index) > 0s;
  for (const auto& disruption : history.all<Disruption>()) {
    // The write that failed may be that of an earlier refusal, which this one did not outlast.
    if (disruption.at < refused.refusal.at - 1h || !disruption.before(later.ask.index)) continue;
    if (write_failed && disruption->kind == DisruptionKind::crash &&
        refused.refusal.before(disruption.index)) {
      return true;
    }
    write_failed = write_failed || disruption->kind == DisruptionKind::store_error;
  }
  return false;
}

/// A client that left may have taken the relay away from the call before the refusal came.
bool was_seen(const Exchange& exchange, const Call& refused, const Exchange& later) {
  const bool moved_on =
      &refused != &exchange.calls.back() && std::next(&refused)->start.before(later.ask.index);
  return !exchange.client_left() || exchange.received().error || moved_on;
}

struct Reuse {
  const Exchange& earlier;
  const Call& refused;
  const Exchange& later;
  const Call& repeated;

  Breach as_breach(const std::string& complaint) const {
    return breach(in_quotes(later.ask->request) + " used " + name_of(refused.start->key) + " " + complaint,
                  refused.start, refused.answer, refused.refusal, earlier.end, later.ask, repeated.start);
  }
};

/// For each key, its first use while it rests by a request that began after the refused one had ended.
template <class Check>
Breaches check_reuses(const History& history, Check check) {
  const std::vector<Exchange> exchanges = exchanges_in(history);
  std::set<KeyNumber> reported;
  return check_exchanges(history, [&](const Exchange& later) -> std::optional<Breach> {
    for (const Exchange& earlier : exchanges) {
      if (earlier.disrupted || !earlier.end.before(later.ask.index)) continue;
      for (const Call& refused : earlier.calls) {
        if (!refused.refusal || !was_seen(earlier, refused, later) || reported.contains(refused.start->key) ||
            was_forgotten(history, refused, later)) {
          continue;
        }
        const auto repeated = std::ranges::find_if(later.calls, [&](const Call& call) {
          const bool is_covered =
              covers_every_model(refused.refusal->limit) || call.start->model == refused.start->model;
          return call.start->key == refused.start->key && is_covered &&
                 call.start.at < refused.rest_ends_at() - transit;
        });
        if (repeated == later.calls.end()) continue;
        if (std::optional<Breach> found = check(Reuse{earlier, refused, later, *repeated})) {
          reported.insert(refused.start->key);
          return found;
        }
      }
    }
    return std::nullopt;
  });
}

}  // namespace

Breaches uses_of_resting_keys(const History& history) {
  return check_reuses(history, [](const Reuse& reuse) -> std::optional<Breach> {
    return reuse.as_breach("inside its rest");
  });
}

Breaches quota_feedback(const History& history) {
  const Keys keys(history);
  return check_reuses(history, [&](const Reuse& reuse) -> std::optional<Breach> {
    const auto is_usable = [&](KeyNumber key) { return keys.is_usable(key, reuse.repeated.start.at); };
    if (reuse.refused.refusal->limit != Limit::quota || std::ranges::none_of(keys.all(), is_usable)) {
      return std::nullopt;
    }
    const Duration since = reuse.repeated.start.at - reuse.refused.refusal.at;
    return reuse.as_breach("again " + describe(since) +
                           " after its quota error, though another key was usable");
  });
}

Breaches key_cooldown(const History& history) {
  Breaches breaches = check_reuses(history, [](const Reuse& reuse) -> std::optional<Breach> {
    if (!reuse.refused.refusal->wait) return std::nullopt;
    return reuse.as_breach("inside the wait that upstream had asked for");
  });
  const Keys keys(history);
  const std::vector<Call> calls = calls_in(history);
  for (const Exchange& exchange : exchanges_in(history)) {
    const auto key = keys.passed_over(exchange);
    // Where upstream named no wait, its length is the relay's to choose, up to the longest that upstream can
    // ask.
    const auto rest_is_open = [&](const Call& call) {
      return call.start->key == key && call.refusal.before(exchange.ask.index) && !call.refusal->wait &&
             exchange.ask.at - call.refusal.at < 1h + (3 * transit);
    };
    if (!key || std::ranges::any_of(calls, rest_is_open)) continue;
    breaches.push_back(
        breach(in_quotes(exchange.ask->request) + " was turned away though " + name_of(*key) + " was usable",
               exchange.ask, exchange.end));
  }
  return breaches;
}

Breaches consumer_role(const History& history) {
  Breaches breaches = check_exchanges(history, [](const Exchange& exchange) -> std::optional<Breach> {
    if (!exchange.ask->crossed || exchange.calls.empty()) return std::nullopt;
    return breach("a token worked on another consumer's path", exchange.ask, exchange.calls.front().start);
  });
  for (const auto& start : history.all<RunStarted>()) {
    const auto policies = possible_policies(history, start->asked_at - transit, start->asked_at);
    const auto allows = [](const Found<PolicyChanged>& change) { return change->policy.on_api_pool(); };
    if (start->on_api_pool && std::ranges::none_of(policies, allows)) {
      breaches.push_back(breach(in_quotes(owner_of(*start.fact)) +
                                    " ran on the paid pool, which the policy does not give its session",
                                policies.empty() ? Found<PolicyChanged>() : policies.back(), start));
    }
  }
  return breaches;
}

}  // namespace quotasim::rules
