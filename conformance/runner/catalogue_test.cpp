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
using scenario::Scenario;

/// The verdict, and for any but a pass its causes.
std::string summary_of(const RunResult& result) {
  std::string summary(io::name_of(result.verdict));
  for (const reports::Finding& violation : result.violations) {
    summary += " " + violation.rule + ": " + violation.message;
  }
  return summary + result.reason;
}

std::vector<std::string> built_in_names() {
  std::vector<std::string> names;
  for (const auto& [name, text] : scenario::built_in_files()) names.emplace_back(name);
  return names;
}

class BuiltIn : public testing::TestWithParam<std::string> {
 protected:
  std::vector<Scenario> plays = scenario::on_each_api(scenario::select({&GetParam(), 1}));
};

TEST_P(BuiltIn, PassesOnHeadWithATraceOfItsOwnForEachSeed) {
  const auto head = subjects::load_subject("head");
  for (const Scenario& scenario : plays) {
    std::set<std::string> hashes;
    for (std::uint64_t seed = 0; seed < CATALOGUE_SEEDS; ++seed) {
      const RunResult result = run_scenario(scenario, *head, {.seed = seed});
      ASSERT_EQ(summary_of(result), "pass") << result.api << " seed " << seed;
      ASSERT_EQ(result.control_recovered, scenario.has_control() ? std::optional(true) : std::nullopt);
      if (seed == 0) {
        EXPECT_EQ(run_scenario(scenario, *head, {.seed = seed}).trace_hash, result.trace_hash);
      }
      hashes.insert(result.trace_hash);
    }
    EXPECT_EQ(hashes.size(), CATALOGUE_SEEDS);
  }
}

TEST_P(BuiltIn, FailsOnBaselineExactlyIfItSaysSo) {
  const auto baseline = subjects::load_subject("baseline");
  for (const Scenario& scenario : plays) {
    for (std::uint64_t seed = 0; seed <= CATALOGUE_SEEDS / 10; ++seed) {
      const RunResult result = run_scenario(scenario, *baseline, {.seed = seed});
      ASSERT_TRUE(scenario.baseline_breaks.empty() ? result.verdict == reports::Verdict::pass
                                                   : result.breaks(scenario.baseline_breaks))
          << summary_of(result) << " " << result.api << " seed " << seed;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Catalogue, BuiltIn, testing::ValuesIn(built_in_names()), [](const auto& instance) {
  std::string name = instance.param;
  std::ranges::replace_if(name, [](char letter) { return letter == '/' || letter == '-'; }, '_');
  return name;
});

TEST(Catalogue, KeepsThePublicOutcomesOfItsFirstScenarios) {
  const std::map<std::string, std::string> on_baseline_and_head{
      {"relay/pool/exhausted", "pass, pass"},
      {"relay/stream-quota/error-event", "fail quota-feedback, pass"},
      {"relay/stream-quota/response-failed", "fail quota-feedback, pass"},
      {"relay/stream-quota/split-crlf", "fail quota-feedback, pass"},
      {"relay/stream/cut", "pass, pass"},
      {"relay/stream/quoted-error", "pass, pass"},
      {"worker/antigravity-quota/fallback-pinned", "pass, pass fallback_disabled"},
      {"worker/antigravity-quota/later-input", "pass, pass later_input"},
      {"worker/antigravity-quota/missing-anchor", "pass, pass anchor_missing"},
      {"worker/antigravity-quota/readbacks-differ", "pass, pass readback_unstable"},
      {"worker/antigravity-quota/recovers", "fail eventual-recovery, pass"},
      {"worker/antigravity-quota/source-edited", "pass, pass source_changed"},
      {"worker/antigravity-quota/stale-capacity", "pass, pass capacity_stale"},
      {"worker/antigravity-quota/stop", "pass, pass stopped"},
      {"worker/antigravity-quota/tool-ran", "pass, pass effect_observed"},
      {"worker/codex-quota/pool-exhausted", "pass, pass no_capacity"},
      {"worker/codex-quota/steward-api-pool", "fail eventual-recovery, pass"}};
  const auto baseline = subjects::load_subject("baseline");
  const auto head = subjects::load_subject("head");
  for (const auto& [name, expected] : on_baseline_and_head) {
    for (const auto& sides :
         compare(scenario::on_each_api(scenario::select({&name, 1})), *baseline, *head, {}, {}).results) {
      std::string outcome(io::name_of(sides.base.verdict));
      for (const reports::Finding& violation : sides.base.violations) outcome += " " + violation.rule;
      outcome += ", " + summary_of(sides.head);
      for (const reports::HeldRequest& held : sides.head.holds) outcome += " " + held.reason;
      EXPECT_EQ(outcome, expected) << name;
    }
  }
}

TEST(Catalogue, WhatHeadFixesRegressesTheOtherWayRound) {
  const auto plays = scenario::on_each_api(scenario::select({}));
  const auto back =
      compare(plays, *subjects::load_subject("head"), *subjects::load_subject("baseline"), {}, {});
  EXPECT_EQ(exit_for(back), Exit::broken);
  for (std::size_t row = 0; row < plays.size(); ++row) {
    EXPECT_EQ(back.results[row].change,
              plays[row].baseline_breaks.empty() ? Change::unchanged : Change::regressed)
        << plays[row].name;
  }
}

}  // namespace
}  // namespace quotasim::runner
