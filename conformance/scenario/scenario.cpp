#include "conformance/scenario/scenario.hpp"

#include <algorithm>

namespace quotasim::scenario {

history::Policy ChangePolicy::applied_to(const history::Policy& policy) const {
  return {.owner_allowed = owner_allowed.value_or(policy.owner_allowed),
          .steward = steward.value_or(policy.steward),
          .executor = executor.value_or(policy.executor),
          .flexible = flexible.value_or(policy.flexible),
          .steward_api_pool = steward_api_pool.value_or(policy.steward_api_pool)};
}

bool Scenario::has_control() const { return std::ranges::any_of(steps, &Step::blocks); }

Scenario Scenario::control() const {
  Scenario control{.name = name, .title = title, .kind = kind, .policy = policy};
  std::ranges::remove_copy_if(steps, std::back_inserter(control.steps), &Step::blocks);
  for (const Expectation& expected : expectations) {
    if (expected.held) control.expectations.push_back({.request = expected.request, .answered = true});
  }
  return control;
}

}  // namespace quotasim::scenario
