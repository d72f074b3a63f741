#include "conformance/rules/exchanges.hpp"

#include <boost/algorithm/string/predicate.hpp>

namespace quotasim::rules {

Time Call::rest_ends_at() const {
  const Duration usual = covers_every_model(refusal->limit) ? 300s : 30s;
  return refusal.at + std::clamp<Duration>(refusal->wait.value_or(usual), 1s, 1h);
}

bool Exchange::used(KeyNumber key) const {
  return std::ranges::any_of(calls, [&](const Call& call) { return call.start->key == key; });
}

bool Exchange::has_header(const std::string& line) const {
  return boost::algorithm::icontains("\n" + end->headers, "\n" + line);
}

bool was_owed_service(const History& history, const Exchange& exchange) {
  const auto was_met = [&](const Found<UpstreamDown>& down) {
    return down.before(exchange.end.index) && exchange.ask.at <= down->until + transit;
  };
  return !exchange.was_cut_short() && !exchange.ask->crossed &&
         std::ranges::none_of(history.all<UpstreamDown>(), was_met);
}

std::vector<Call> calls_in(const History& history) {
  std::vector<Call> calls;
  for (const auto& start : history.all<UpstreamCalled>()) {
    calls.push_back({.start = start,
                     .answer = history.first(&UpstreamAnswered::call, start->call),
                     .refusal = history.first(&UpstreamRefused::call, start->call),
                     .end = history.first(&UpstreamEnded::call, start->call)});
  }
  return calls;
}

std::vector<Exchange> exchanges_in(const History& history) {
  const std::vector<Call> calls = calls_in(history);
  std::vector<Exchange> exchanges;
  for (const auto& ask : history.all<ClientAsked>()) {
    Exchange exchange{.ask = ask, .end = history.first(&ClientEnded::request, ask->request)};
    if (!exchange.end) continue;
    for (const Call& call : calls) {
      if (call.start->request == ask->request) exchange.calls.push_back(call);
    }
    const auto crash = last_where<Disruption>(history, [&](const auto& disruption) {
      return disruption->kind == DisruptionKind::crash && disruption.before(exchange.end.index);
    });
    const auto restart = last_where<Restarted>(history, [&](const auto& up) { return up.before(ask.index); });
    exchange.disrupted = crash && (!restart || restart.before(crash.index));
    exchanges.push_back(std::move(exchange));
  }
  return exchanges;
}

Duration time_paused(const History& history, const Exchange& exchange) {
  Duration total{};
  for (const auto& pause : history.all<OperationDelayed>()) {
    if (pause->in_subject && exchange.ask.before(pause.index) && pause.before(exchange.end.index)) {
      total += pause->duration;
    }
  }
  return total;
}

std::vector<KeyNumber> Keys::all() const {
  std::vector<KeyNumber> keys;
  for (const auto& issued : history_.all<KeysIssued>()) {
    while (keys.size() < issued->secrets.size()) keys.push_back(static_cast<KeyNumber>(keys.size() + 1));
  }
  return keys;
}

bool Keys::works(KeyNumber key, Time time) const {
  const auto failure = last_where<KeyFails>(
      history_, [&](const auto& fails) { return fails->key == key && fails.at <= time; });
  return !failure || failure->until <= time;
}

bool Keys::rests_between(KeyNumber key, Time from, Time to, const std::optional<std::string>& model) const {
  return std::ranges::any_of(calls_, [&](const Call& call) {
    if (call.start->key != key || !call.refusal || call.refusal.at > to) return false;
    // A wait is sent in whole seconds and reaches the relay late, and a stored one goes by its clock.
    const Duration lateness = (3 * transit) +
                              (call.end && call.was_turned_down() ? call.end.at - call.refusal.at : 0s) +
                              clock_steps_before(history_, history_.events().size());
    return from < call.rest_ends_at() + lateness && (covers_every_model(call.refusal->limit) ||
                                                     model.value_or(call.start->model) == call.start->model);
  });
}

std::optional<KeyNumber> Keys::passed_over(const Exchange& exchange) const {
  if (exchange.received().completed || !was_owed_service(history_, exchange) ||
      !std::ranges::all_of(exchange.calls, &Call::was_turned_down)) {
    return std::nullopt;
  }
  for (const KeyNumber key : all()) {
    const bool rested = rests_between(key, exchange.ask.at, exchange.end.at, std::nullopt);
    if (works(key, exchange.ask.at) && !rested && !exchange.used(key)) return key;
  }
  return std::nullopt;
}

}  // namespace quotasim::rules
