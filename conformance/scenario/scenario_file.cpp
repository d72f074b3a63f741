#include "conformance/scenario/scenario_file.hpp"

#include <algorithm>

#include "conformance/rules/rules.hpp"
#include "conformance/scenario/step_reader.hpp"

namespace quotasim::scenario {
namespace {

using recovery::io::Field;

std::optional<int> count_in(const Field& fields, std::string_view key, int least, int most) {
  const Field* count = fields.find(key);
  return count != nullptr ? std::optional(static_cast<int>(count->integer(least, most))) : std::nullopt;
}

std::string hold_reason(const Field& field) {
  return std::string(hold_reasons()[field.one_of(hold_reasons())]);
}

Expectation read_expectation(const Field& fields, const Scenario& scenario) {
  Expectation expected{.request = {fields.key()}};
  if (scenario.any<Request>([&](const Request& request) { return request.name == expected.request; })) {
    fields.allow_keys({"status", "ends", "error", "headers", "upstream_calls", "key"});
  } else {
    fields.allow_keys({"answered", "held", "held_meanwhile", "runs", "last_run_on", "replies", "repairs",
                       "metadata", "upstream_calls", "key"});
  }
  expected.status = count_in(fields, "status", 100, 599);
  fields.read("ends", expected.ends);
  fields.read("error", expected.error);
  if (const Field* headers = fields.find("headers")) expected.headers = headers->texts();
  expected.upstream_calls = count_in(fields, "upstream_calls", 0, 1000);
  expected.key = count_in(fields, "key", 1, 2);
  fields.read("answered", expected.answered);
  expected.runs = count_in(fields, "runs", 0, 1000);
  fields.read("last_run_on", expected.last_run_on);
  expected.replies = count_in(fields, "replies", 0, 1000);
  expected.repairs = count_in(fields, "repairs", 0, 1000);
  fields.read("metadata", expected.metadata);
  if (const Field* held = fields.find("held_meanwhile")) expected.held_meanwhile = hold_reason(*held);
  if (const Field* held = fields.find("held")) {
    expected.held = hold_reason(*held);
    if (expected.answered == true) held->fail("a request cannot be both answered and held");
    if (!scenario.has_control()) {
      held->fail(
          R"(mark the step that holds the request with "blocks": true, so that a control can run without it)");
    }
    expected.answered = false;
  }
  return expected;
}

std::vector<std::string_view> request_names(const Scenario& scenario) {
  std::vector<std::string_view> names;
  for (const Step& step : scenario.steps) {
    if (const auto* request = std::get_if<Request>(&step.action)) names.emplace_back(request->name.name);
    if (const auto* send = std::get_if<Send>(&step.action); send != nullptr && step.verb == "send") {
      names.emplace_back(send->name.name);
    }
  }
  return names;
}

std::string read_baseline(const Field& baseline, Kind kind) {
  baseline.allow_keys({"breaks"});
  std::vector<std::string_view> names;
  for (const rules::Rule& rule : rules::all_rules()) {
    if (applies_to(rule, kind)) names.push_back(rule.name);
  }
  return std::string(names[baseline["breaks"].one_of(names)]);
}

}  // namespace

std::span<const std::string_view> hold_reasons() {
  static constexpr auto reasons = std::to_array<std::string_view>(
      {"stopped", "unauthorized", "source_changed", "later_input", "not_recoverable", "attempts_spent",
       "not_quota", "anchor_missing", "effect_observed", "effect_unknown", "backoff", "fallback_disabled",
       "session_busy", "readback_unavailable", "readback_unstable", "source_unavailable", "capacity_stale",
       "no_capacity"});
  return reasons;
}

Scenario parse_scenario(std::string_view text, std::string source, std::string name) {
  const Field root = Field::parse(text, std::move(source));
  if (root.find("start") != nullptr && root.find("steps") == nullptr) {
    root.fail("this is a subject file, and not a scenario; name it with --subject, --base or --head");
  }
  root.allow_keys(
      {"$schema", "name", "title", "kind", "api", "seed", "given", "steps", "expect", "baseline"});
  Scenario scenario{.name = std::move(name),
                    .text = std::string(text),
                    .title = root["title"].nonempty_text(),
                    .kind = root["kind"].choice<Kind>()};
  root.read("name", scenario.name);
  root.read("api", scenario.api);
  scenario.names_api = root.find("api") != nullptr;
  if (scenario.names_api && scenario.kind == Kind::worker) {
    root["api"].fail("only a relay scenario has an API");
  }
  if (const Field* seed = root.find("seed")) scenario.seed = seed->integer(0, INT64_MAX);
  if (const Field* given = root.find("given")) {
    if (scenario.kind == Kind::relay) given->fail("only a worker scenario has a policy");
    scenario.policy = read_given(*given).applied_to(scenario.policy);
  }
  scenario.steps = read_steps(root["steps"], scenario.kind);

  const std::string_view asking_verb = scenario.kind == Kind::relay ? "request" : "send";
  if (std::ranges::count(scenario.steps, asking_verb, &Step::verb) == 0) {
    root["steps"].fail("there is no \"" + std::string(asking_verb) +
                       "\" step, so there would be nothing to judge");
  }
  if (const Field* expect = root.find("expect")) {
    expect->allow_keys(request_names(scenario));
    for (const Field& fields : expect->members()) {
      scenario.expectations.push_back(read_expectation(fields, scenario));
    }
  }
  if (scenario.has_control() && scenario.control().expectations.empty()) {
    root["steps"].fail(R"(a step "blocks", but no request in "expect" is "held")");
  }
  if (const Field* baseline = root.find("baseline")) {
    scenario.baseline_breaks = read_baseline(*baseline, scenario.kind);
  }
  return scenario;
}

}  // namespace quotasim::scenario
