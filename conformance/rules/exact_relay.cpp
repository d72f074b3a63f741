// What the recovery library's relay does beyond the rules. No generated story has expectations, so these
// stand in.
#include <set>

#include "conformance/rules/exchanges.hpp"

namespace quotasim::rules {
namespace {

/// A real process's clock moves in hops of up to a minute, and it sees its limit pass only at the end of one.
constexpr Duration stream_silence_limit = 300s + 60s;

/// What is wrong with the answer to a request that no key would take, or null.
const char* fault_in_shortage(const Exchange& exchange, bool knew_every_key) {
  const Transcript& received = exchange.received();
  if (received.status != 429 || !exchange.has_header("Retry-After:")) {
    return "found no key, and got no 429 with Retry-After";
  }
  const auto met_quota = [](const Call& call) { return call.refusal->limit == Limit::quota; };
  const bool says_quota = received.error == "insufficient_quota";
  if (knew_every_key && says_quota != std::ranges::all_of(exchange.calls, met_quota)) {
    return "was told the wrong cause for finding no key";
  }
  return nullptr;
}

const char* fault_in_answer(const History& history, const Exchange& exchange) {
  const Transcript& received = exchange.received();
  const Call& last = exchange.calls.back();
  if (!last.answer) {
    return received.status == 502 && exchange.has_header("x-should-retry: false")
               ? nullptr
               : "had no answer, and got no 502 that forbids a retry";
  }
  const Transcript& sent = last.end->sent;
  if (!last.was_accepted() && sent.ending == Ending::tidy &&
      (received.status != sent.status || received.body != sent.body)) {
    return "did not get upstream's status and body";
  }
  const auto pause = history.first(&UpstreamPauses::call, last.start->call);
  const bool outwaited =
      pause && last.answer.before(pause.index) &&
      last.end.at - pause.at > stream_silence_limit + transit + time_paused(history, exchange);
  return outwaited ? "was kept open past the limit on silence" : nullptr;
}

/// Whether a request that had nothing to do with this one could have rested a key in the meantime.
bool overlaps_another(const History& history, const Exchange& exchange) {
  return std::ranges::any_of(history.all<UpstreamCalled>(), [&](const auto& call) {
    const auto end = history.first(&ClientEnded::request, call->request);
    const bool was_over = end.before(exchange.ask.index) && end->received.ending != Ending::left;
    return call->request != exchange.ask->request && call.before(exchange.end.index) && !was_over;
  });
}

}  // namespace

Breaches exact_answers(const History& history) {
  const std::size_t keys = Keys(history).all().size();
  return check_exchanges(history, [&](const Exchange& exchange) -> std::optional<Breach> {
    const std::vector<Call>& calls = exchange.calls;
    const std::string name = in_quotes(exchange.ask->request) + " ";
    std::set<KeyNumber> tried;
    for (const Call& call : calls) {
      if (!tried.insert(call.start->key).second) {
        return breach(name + "tried one key twice", exchange.ask, call.start);
      }
      if (&call != &calls.back() && !call.was_turned_down()) {
        return breach(name + "moved to another key without a refusal", call.answer, std::next(&call)->start);
      }
    }
    if (!was_owed_service(history, exchange) || (!calls.empty() && !calls.back().end)) return std::nullopt;
    const char* fault =
        exchange.found_no_key()
            ? fault_in_shortage(exchange, calls.size() == keys && !overlaps_another(history, exchange))
            : fault_in_answer(history, exchange);
    if (fault == nullptr) return std::nullopt;
    return breach(name + fault, exchange.ask, calls.empty() ? Found<UpstreamEnded>() : calls.back().end,
                  exchange.end);
  });
}

Breaches exact_rests(const History& history) {
  Breaches breaches = uses_of_resting_keys(history);
  const Keys keys(history);
  for (const Exchange& exchange : exchanges_in(history)) {
    if (!was_owed_service(history, exchange)) continue;
    // Every key before the one that took the request, or else every key, must have had cause to rest.
    const bool found_no_key = exchange.found_no_key();
    for (const KeyNumber key : keys.all()) {
      if (!found_no_key && key >= exchange.calls.back().start->key) break;
      const Time decided_by = found_no_key ? exchange.end.at : exchange.calls.back().start.at;
      if (exchange.used(key) || keys.rests_between(key, exchange.ask.at, decided_by, exchange.ask->model)) {
        continue;
      }
      breaches.push_back(breach(
          in_quotes(exchange.ask->request) + " passed over " + name_of(key) + ", which had no cause to rest",
          exchange.ask, exchange.end));
    }
  }
  return breaches;
}

}  // namespace quotasim::rules
