#include "conformance/runner/health.hpp"

#include <fmt/core.h>

#include "conformance/rules/exchanges.hpp"
#include "conformance/rules/requests.hpp"
#include "conformance/scenario/scenario_file.hpp"
#include "recovery/io/names.hpp"

namespace quotasim::runner {
namespace {

[[noreturn]] void refuse(const history::History& history) {
  constexpr int events_shown = 12;
  std::string message = "it does not answer even when nothing goes wrong:";
  int shown = 0;
  for (const history::Event& event : history.events()) {
    if (event.party == history::Party::runner || std::holds_alternative<history::Bytes>(event.fact) ||
        std::holds_alternative<history::KeysIssued>(event.fact) ||
        std::holds_alternative<history::Residue>(event.fact)) {
      continue;
    }
    if (++shown <= events_shown) {
      message += fmt::format("\n  {} {}", io::name_of(event.party), history::describe(event));
    }
  }
  throw SubjectUnusable(message);
}

}  // namespace

scenario::Scenario healthy_story(scenario::Kind kind) {
  // A relay gets a request for each key, and one more.
  const std::string_view steps =
      kind == scenario::Kind::worker
          ? R"({"do": "send", "name": "hello"})"
          : R"({"do": "request", "name": "one"}, {"do": "request", "name": "two"}, {"do": "request", "name": "three"})";
  return scenario::parse_scenario(
      fmt::format(R"({{"title": "Nothing goes wrong", "kind": "{}", "steps": [{}]}})", io::name_of(kind),
                  steps),
      "the healthy control", "healthy");
}

void require_health(const history::History& history) {
  for (const rules::Exchange& exchange : rules::exchanges_in(history)) {
    // Only that an answer came. Whether it came right is for the rules to say.
    const history::Transcript& received = exchange.received();
    if (exchange.calls.empty() || !received.is_success() || received.output.empty()) refuse(history);
  }
  for (const rules::Request& request : rules::requests_in(history)) {
    if (!rules::is_answered(history, request.marker)) refuse(history);
  }
}

}  // namespace quotasim::runner
