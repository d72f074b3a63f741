#include "conformance/scenario/scenario.hpp"

#include <algorithm>

namespace quotasim::scenario {

history::Policy ChangePolicy::applied_to(const history::Policy& policy) const {
  return {.owner_allowed = owner_allowed.value_or(policy.owner_allowed),
          .steward = steward.value_or(policy.steward),
          .executor = executor.value_or(policy.executor),
          .flexible = flexible.value_or(policy.flexible),
          .steward_api_pool = steward_api_pool.value_or(policy.steward_api_pool),
          .rebound = rebound.value_or(policy.rebound)};
}

std::vector<std::string_view> transactions_of(Kind kind) {
  if (kind == Kind::relay) return {"cooldown"};
  return {"accept",   "recall",  "policy",  "hold",  "reserve",
          "dispatch", "started", "outcome", "reply", "delivery"};
}

bool Scenario::has_control() const { return std::ranges::any_of(steps, &Step::blocks); }

Scenario Scenario::control() const {
  Scenario control{.name = name, .title = title, .kind = kind, .policy = policy};

  for (const Expectation& expected : expectations) {
    if (expected.held) control.expectations.push_back({.request = expected.request, .answered = true});
  }
  for (Step step : steps) {
    if (std::exchange(step.blocks, false)) {
      auto* send = std::get_if<Send>(&step.action);
      if (send == nullptr ||
          std::ranges::count(control.expectations, send->name, &Expectation::request) == 0) {
        continue;
      }
      send->form = history::Form::text;
      if (send->chat == history::Chat::group) send->chat = history::Chat::main;
    }
    control.steps.push_back(std::move(step));
  }
  return control;
}

std::vector<Scenario> on_each_api(const std::vector<Scenario>& scenarios, std::optional<history::Api> only) {
  std::vector<Scenario> plays;
  for (const Scenario& scenario : scenarios) {
    if (scenario.kind == Kind::worker) plays.push_back(scenario);
    for (const history::Api api : {history::Api::responses, history::Api::chat}) {
      if (scenario.kind == Kind::relay && only.value_or(api) == api &&
          (!scenario.names_api || scenario.api == api)) {
        plays.emplace_back(scenario).api = api;
      }
    }
  }
  return plays;
}

}  // namespace quotasim::scenario
