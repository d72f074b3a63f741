// The built-in scenarios against the library.
#include <gmock/gmock.h>

#include "conformance/runner/compare.hpp"
#include "conformance/scenario/catalogue.hpp"
#include "conformance/subjects/subjects.hpp"
#include "recovery/io/names.hpp"

namespace quotasim::runner {
namespace {

using reports::Change;
using reports::Exit;
using reports::RunResult;

struct Outcome {
  std::string scenario;
  std::string on_baseline;
  std::string on_head;
};

std::vector<Outcome> outcomes() {
  return {
      {"relay/consumers/crossed-token", "pass", "pass"},
      {"relay/pool/exhausted", "pass", "pass"},
      {"relay/pool/rests-and-returns", "pass", "pass"},
      {"relay/stream-quota/error-event", "fail quota-feedback", "pass"},
      {"relay/stream-quota/response-failed", "fail quota-feedback", "pass"},
      {"relay/stream-quota/split-crlf", "fail quota-feedback", "pass"},
      {"relay/stream/cut", "pass", "pass"},
      {"relay/stream/quoted-error", "pass", "pass"},
      {"worker/antigravity-quota/fallback-pinned", "pass", "pass fallback_disabled"},
      {"worker/antigravity-quota/later-input", "pass", "pass later_input"},
      {"worker/antigravity-quota/missing-anchor", "pass", "pass anchor_missing"},
      {"worker/antigravity-quota/readbacks-differ", "pass", "pass readback_unstable"},
      {"worker/antigravity-quota/recovers", "fail eventual-recovery", "pass"},
      {"worker/antigravity-quota/source-edited", "pass", "pass source_changed"},
      {"worker/antigravity-quota/stale-capacity", "pass", "pass capacity_stale"},
      {"worker/antigravity-quota/stop", "pass", "pass stopped"},
      {"worker/antigravity-quota/tool-ran", "pass", "pass effect_observed"},
      {"worker/codex-quota/pool-exhausted", "pass", "pass no_capacity"},
      {"worker/codex-quota/steward-api-pool", "fail eventual-recovery", "pass"},
      {"worker/stop/at-dispatch", "pass", "pass stopped"},
      {"worker/stop/queued", "pass", "pass stopped stopped"},
  };
}

std::string summary_of(const RunResult& result, bool with_holds) {
  std::string summary(io::name_of(result.verdict));
  for (const reports::Finding& violation : result.violations) summary += " " + violation.rule;
  for (const reports::HeldRequest& held : result.holds) summary += with_holds ? " " + held.reason : "";
  return summary;
}

class BuiltIn : public testing::TestWithParam<Outcome> {};

TEST_P(BuiltIn, HasItsOutcomeAndItsOwnTraceForEachOf200Seeds) {
  const scenario::Scenario scenario = scenario::select({&GetParam().scenario, 1}).at(0);
  const auto baseline = subjects::load_subject("baseline");
  const auto head = subjects::load_subject("head");
  std::set<std::string> hashes;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const RunResult result = run_scenario(scenario, *head, {.seed = seed});
    ASSERT_EQ(summary_of(result, true), GetParam().on_head) << "seed " << seed;
    ASSERT_EQ(summary_of(run_scenario(scenario, *baseline, {.seed = seed}), false), GetParam().on_baseline)
        << "seed " << seed;
    EXPECT_EQ(result.control_recovered, scenario.has_control() ? std::optional(true) : std::nullopt);
    if (seed < 5) {
      EXPECT_EQ(run_scenario(scenario, *head, {.seed = seed}).trace_hash, result.trace_hash);
    }
    hashes.insert(result.trace_hash);
  }
  EXPECT_EQ(hashes.size(), 200);
}

INSTANTIATE_TEST_SUITE_P(Catalogue, BuiltIn, testing::ValuesIn(outcomes()), [](const auto& instance) {
  std::string name = instance.param.scenario;
  std::ranges::replace_if(name, [](char letter) { return letter == '/' || letter == '-'; }, '_');
  return name;
});

TEST(Catalogue, WhatHeadFixesRegressesTheOtherWayRound) {
  const auto scenarios = scenario::select({});
  const auto baseline = subjects::load_subject("baseline");
  const auto head = subjects::load_subject("head");
  const auto forth = compare(scenarios, *baseline, *head, {}, {});
  const auto back = compare(scenarios, *head, *baseline, {}, {});
  EXPECT_EQ(exit_for(forth), Exit::all_held);
  EXPECT_EQ(exit_for(back), Exit::broken);
  const std::vector<Outcome> expected = outcomes();
  ASSERT_EQ(scenarios.size(), expected.size());
  for (std::size_t row = 0; row < expected.size(); ++row) {
    const bool is_fix = expected[row].on_baseline != "pass";
    EXPECT_EQ(forth.results[row].change, is_fix ? Change::fixed : Change::unchanged)
        << expected[row].scenario;
    EXPECT_EQ(back.results[row].change, is_fix ? Change::regressed : Change::unchanged)
        << expected[row].scenario;
  }
}

}  // namespace
}  // namespace quotasim::runner
