#include "conformance/runner/health.hpp"

#include <fmt/core.h>

#include "conformance/rules/exchanges.hpp"
#include "conformance/rules/requests.hpp"
#include "conformance/scenario/scenario_file.hpp"
#include "recovery/io/names.hpp"

namespace quotasim::runner {
namespace {

/// One for each key, and one more.
constexpr std::string_view three_requests =
    R"({"do": "request", "name": "one"}, {"do": "request", "name": "two"}, {"do": "request", "name": "three"})";

scenario::Scenario story_of(scenario::Kind kind, history::Api api, std::string_view steps) {
  scenario::Scenario story = scenario::parse_scenario(
      fmt::format(R"({{"title": "A control", "kind": "{}", "steps": [{}]}})", io::name_of(kind), steps),
      "a control", "control");
  story.api = api;
  story.calm = std::chrono::minutes(2);
  return story;
}

std::string first_events(const history::History& history) {
  constexpr int events_shown = 12;
  std::string message;
  int shown = 0;
  for (const history::Event& event : history.events()) {
    if (event.party == history::Party::runner ||
        event.is_one_of<history::Bytes, history::KeysIssued, history::ClientGotOutput, history::ContextRead,
                        history::Residue>()) {
      continue;
    }
    if (++shown <= events_shown) {
      message += fmt::format("{}  {} {}", shown == 1 ? "" : "\n", io::name_of(event.party),
                             history::describe(event));
    }
  }
  return message;
}

}  // namespace

scenario::Scenario healthy_story(scenario::Kind kind, history::Api api) {
  return story_of(kind, api,
                  kind == scenario::Kind::worker ? R"({"do": "send", "name": "hello"})" : three_requests);
}

scenario::Scenario roll_call(history::Api api) {
  return story_of(scenario::Kind::relay, api,
                  fmt::format(R"({{"do": "exhaust", "what": "keys"}}, {})", three_requests));
}

std::set<history::KeyNumber> keys_used_in(const history::History& history) {
  std::set<history::KeyNumber> keys;
  for (const auto& call : history.all<history::UpstreamCalled>()) keys.insert(call->key);
  return keys;
}

std::optional<std::string> sickness_in(const history::History& history) {
  for (const rules::Exchange& exchange : rules::exchanges_in(history)) {
    // Only that an answer came. Whether it came right is for the rules to say.
    const history::Transcript& received = exchange.received();
    if (exchange.calls.empty() || !received.is_success() || received.output.empty()) {
      return first_events(history);
    }
  }
  for (const rules::Request& request : rules::requests_in(history)) {
    if (!rules::is_answered(history, request.marker)) return first_events(history);
  }
  return std::nullopt;
}

}  // namespace quotasim::runner
