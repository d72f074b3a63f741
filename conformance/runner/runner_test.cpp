// Stories beyond the catalogue: how the runner reaches its verdicts, and how the worker takes each fault.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "conformance/runner/compare.hpp"
#include "conformance/scenario/scenario_file.hpp"
#include "conformance/subjects/subjects.hpp"

namespace quotasim::runner {
namespace {

using reports::Exit;
using reports::RunResult;
using reports::Verdict;
using testing::HasSubstr;

constexpr std::string_view exhaust = R"({"do": "exhaust", "what": "antigravity"})";
constexpr std::string_view send = R"({"do": "send", "name": "q"})";
constexpr std::string_view earlier = R"({"do": "send", "name": "earlier"})";
constexpr std::string_view moment = R"({"do": "wait", "for": "1s"})";
constexpr std::string_view on_codex = R"("given": {"executor": "codex"},)";
constexpr std::string_view on_pool =
    R"("given": {"executor": "codex", "role": "steward", "steward_api_pool": true},)";

scenario::Scenario story(std::initializer_list<std::string_view> steps, std::string_view other_keys = "") {
  std::string list;
  for (const std::string_view step : steps) list += fmt::format("{}{}", list.empty() ? "" : ",", step);
  return scenario::parse_scenario(
      fmt::format(R"({{"title": "t", "kind": "worker", {} "steps": [{}]}})", other_keys, list), "test",
      "test");
}

RunResult run(const scenario::Scenario& scenario, std::uint64_t seed = 1) {
  return run_scenario(scenario, *subjects::load_subject("head"), {.seed = seed});
}

std::string complaints(const RunResult& result) {
  std::string all = result.reason;
  for (const reports::Finding& violation : result.violations) {
    all += violation.rule + ": " + violation.message + "\n";
  }
  return all;
}

/// Gives what is wrong, or nothing if `q` had this many runs and this hold, and no rule was broken.
std::string check(scenario::Scenario scenario, int runs, const std::string& hold = "") {
  scenario.expectations.push_back({.request = {"q"}, .answered = hold.empty(), .held = hold, .runs = runs});
  std::string all;
  for (std::uint64_t seed = 0; seed < 5 && all.empty(); ++seed) all = complaints(run(scenario, seed));
  return all;
}

std::string at(std::string_view action, std::string_view party, std::string_view side,
               std::string_view operation, int occurrence = 1) {
  return fmt::format(R"({{"do": {}, "at": {{"party": "{}", "{}": "{}", "occurrence": {}}}}})", action, party,
                     side, operation, occurrence);
}

std::string always_fail(std::string_view party, std::string_view operation) {
  return fmt::format(R"({{"do": "fail", "at": {{"party": "{}", "before": "{}", "occurrence": "every"}}}})",
                     party, operation);
}

TEST(Runner, AStepThatNeverFiresIsNoPass) {
  const RunResult result = run(story({at(R"("stop")", "codex", "before", "turn/start"), send}));
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_EQ(result.reason, R"(step 1 ("stop") never fired)");
}

TEST(Runner, AHoldProvesNothingIfItsControlIsHeldToo) {
  const RunResult result = run(story({exhaust, R"({"do": "exhaust", "what": "subscription"})", send,
                                      R"({"do": "wait", "for": "20s"})", R"({"do": "stop", "blocks": true})"},
                                     R"("expect": {"q": {"held": "stopped"}},)"));
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_EQ(result.control_recovered, false);
}

TEST(Runner, AWrongExpectationFailsHeadEvenIfNothingChanged) {
  const std::array scenarios{story({send}, R"("expect": {"q": {"runs": 2}},)")};
  const auto head = subjects::load_subject("head");
  const auto report = compare(scenarios, *head, *head, {}, {});
  EXPECT_EQ(report.results[0].change, reports::Change::still_failing);
  EXPECT_THAT(complaints(report.results[0].head), HasSubstr(R"("runs" of "q" should be 2, and is 1)"));
  EXPECT_EQ(exit_for(report), Exit::broken);
}

TEST(Runner, AnExpectedFixMustBreakItsRuleOnBase) {
  const std::array scenarios{story({send}, R"("baseline": {"breaks": "eventual-recovery"},)"),
                             story({exhaust, send}, R"("baseline": {"breaks": "fresh-context"},)")};
  const auto report =
      compare(scenarios, *subjects::load_subject("baseline"), *subjects::load_subject("head"), {}, {});
  EXPECT_EQ(report.results[0].missing_fix, "baseline does not fail");
  EXPECT_EQ(report.results[1].missing_fix, "baseline does not break fresh-context");
  EXPECT_EQ(exit_for(report), Exit::broken);
}

TEST(Worker, ReadsStepsWhateverTheServerDoesWithTheRange) {
  const auto turn_on = [](const char* quirk) {
    return fmt::format(R"({{"do": "turn_on", "quirk": "{}"}})", quirk);
  };
  const auto with = [&](const char* one, const char* other) {
    return story({turn_on(one), turn_on(other), earlier, moment, exhaust, send});
  };
  EXPECT_EQ(check(with("capped_pages", "capped_pages"), 2), "");
  EXPECT_EQ(check(with("ignored_offset", "ignored_offset"), 2), "");
  EXPECT_EQ(check(with("unnumbered_steps", "capped_pages"), 2), "");
  EXPECT_EQ(check(with("unnumbered_steps", "ignored_offset"), 2), "");
  EXPECT_EQ(check(with("capped_pages", "ignored_offset"), 1, "effect_unknown"), "");
}

TEST(Worker, OrdersAnAppMessageByItsArrivalThoughItIsStoredLater) {
  EXPECT_EQ(check(story({at(R"("stop")", "worker", "before", "accept"),
                         R"({"do": "send", "name": "q", "via": "app"})"}),
                  0, "stopped"),
            "");
}

TEST(Runner, ItsOwnDelaysAreNotBlamedOnTheSubject) {
  EXPECT_EQ(check(story({R"({"do": "next_run", "on": "antigravity", "takes": "20m"})", send}), 1), "");
  for (const char* point :
       {R"("party": "upstream", "before": "responses")", R"("party": "relay", "before": "cooldown")"}) {
    const std::string text =
        fmt::format(R"({{"title": "t", "kind": "relay", "expect": {{"q": {{"ends": "error"}}}}, "steps": [
      {{"do": "exhaust", "what": "key", "by": "error_event"}}, {{"do": "delay", "for": "4m", "at": {{{}}}}}, {{"do": "request", "name": "q"}}]}})",
                    point);
    EXPECT_EQ(complaints(run(scenario::parse_scenario(text, "test", "test"))), "") << point;
  }
}

TEST(Worker, KeepsItsReservationWhileCapacityIsGone) {
  const std::string spend = at(R"("exhaust", "what": "subscription")", "worker", "after", "reserve");
  EXPECT_EQ(check(story({exhaust, spend, send}), 1, "no_capacity"), "");
  EXPECT_EQ(check(story({exhaust, spend, send, R"({"do": "wait", "for": "1h"})",
                         R"({"do": "restore", "what": "subscription"})"}),
                  2),
            "");
}

TEST(Worker, RechecksThePolicyAndTheSourceAtTheLastMoment) {
  const auto before_dispatch = [](std::string_view action) {
    return at(action, "worker", "before", "dispatch");
  };
  const std::string_view wait = R"({"do": "wait", "for": "20s"})";
  EXPECT_EQ(check(story({exhaust, send, wait, before_dispatch(R"("policy", "owner_allowed": false)")}), 1,
                  "unauthorized"),
            "");
  EXPECT_EQ(check(story({exhaust, send, wait, before_dispatch(R"("recall", "message": "q")")}), 1,
                  "source_changed"),
            "");
  EXPECT_EQ(check(story({exhaust, send, wait, at(R"("edit", "message": "q")", "worker", "after", "reserve")}),
                  1, "source_changed"),
            "");
}

TEST(Worker, FindsAStopInTheChatThoughItsEventIsLate) {
  const auto scenario = story({exhaust, send, R"({"do": "wait", "for": "55s"})",
                               at(R"("fail")", "worker", "before", "accept"), R"({"do": "stop"})"});
  EXPECT_EQ(check(scenario, 1, "stopped"), "");
}

TEST(Worker, AfterACrashAtDispatchSendsAgainOnlyToCodex) {
  const std::string crash = at(R"("crash")", "worker", "after", "dispatch");
  EXPECT_EQ(check(story({crash, send}), 0, "effect_unknown"), "");
  EXPECT_EQ(check(story({crash, send}, on_codex), 1), "");
  EXPECT_EQ(check(story({at(R"("crash")", "antigravity", "after", "SendUserCascadeMessage"), send}), 1), "");
  EXPECT_EQ(
      check(story({at(R"("crash")", "codex", "after", "turn/start"), send}, on_codex), 1, "effect_unknown"),
      "");
}

TEST(Worker, AClearRefusalDoesNotStartTheHourOfAUuid) {
  const auto scenario = story({R"({"do": "refuse", "what": "reply", "with": "muted", "for": "2h"})",
                               always_fail("lark", "list"), send});
  const RunResult result = run(scenario);
  // So sure is it that nothing was posted, that it never lists the chat.
  EXPECT_EQ(complaints(result), R"(step 2 ("fail") never fired)");
}

TEST(Worker, ASlowCancelDoesNotEndTheNextTurn) {
  EXPECT_EQ(check(story({R"({"do": "next_run", "on": "antigravity", "takes": "3s"})",
                         R"({"do": "next_run", "on": "antigravity", "takes": "1m"})",
                         at(R"("delay", "for": "9s")", "antigravity", "before", "CancelCascadeInvocation"),
                         earlier, moment, R"({"do": "stop"})", send}),
                  1),
            "");
}

TEST(Worker, ATurnThatCannotBeReadDoesNotHoldItsSessionForEver) {
  const std::string_view slow = R"({"do": "next_run", "on": "antigravity", "takes": "5s"})";
  EXPECT_EQ(check(story({slow, earlier, moment, always_fail("antigravity", "GetCascadeTrajectory"),
                         R"({"do": "policy", "executor": "codex"})", send}),
                  1),
            "");
  EXPECT_EQ(check(story({slow, R"({"do": "turn_on", "quirk": "restless_steps"})", earlier, moment,
                         R"({"do": "stop"})", send}),
                  1),
            "");
  EXPECT_EQ(check(story({always_fail("codex", "thread/read"),
                         at(R"("crash")", "codex", "after", "turn/start"), earlier, moment, send},
                        on_codex),
                  1),
            "");
}

TEST(Worker, ReplacesACodexThatHasStoppedAnswering) {
  EXPECT_EQ(check(story({R"({"do": "next_run", "on": "codex", "takes": "9h"})", earlier, moment,
                         always_fail("codex", "turn/interrupt"),
                         at(R"("fail")", "codex", "before", "initialize"), R"({"do": "stop"})", send},
                        on_codex),
                  1),
            "");
}

struct Sweep {
  std::string name;
  std::string_view given;
  std::string_view fault;
  /// It comes to at least this many.
  std::uint64_t points = 50;
};

class EveryPoint : public testing::TestWithParam<std::tuple<Sweep, std::string>> {};

TEST_P(EveryPoint, BreaksNoRule) {
  const auto& [world, action] = GetParam();
  const std::map<std::string, std::vector<std::string>> points{
      {"worker", {"accept", "hold", "reserve", "dispatch", "outcome", "reply", "delivery"}},
      {"antigravity",
       {"StartCascade", "SendUserCascadeMessage", "GetCascadeTrajectory", "GetCascadeTrajectorySteps"}},
      {"codex", {"initialize", "thread/start", "thread/read", "turn/start", "account/rateLimits/read"}},
      {"lark", {"token", "reply", "read", "list"}},
      {"pool", {"capacity"}},
      {"upstream", {"responses"}}};
  std::uint64_t reached = 0;
  const auto fires = [&](const std::string& fault) {
    auto scenario = story({world.fault, send, fault}, world.given);
    // Read after the message that it may name, but in wait before that is sent.
    std::swap(scenario.steps[1], scenario.steps[2]);
    const RunResult result = run(scenario, reached);
    EXPECT_NE(result.verdict, Verdict::fail) << fault << " with seed " << reached << "\n"
                                             << complaints(result);
    return !result.reason.starts_with("step 2");
  };
  for (const auto& [party, operations] : points) {
    for (const std::string& operation : operations) {
      for (const char* side : {"before", "after"}) {
        for (int occurrence = 1; occurrence < 9 && fires(at(action, party, side, operation, occurrence));
             ++occurrence) {
          ++reached;
        }
      }
    }
  }
  EXPECT_GE(reached, world.points);
}

INSTANTIATE_TEST_SUITE_P(
    Worker, EveryPoint,
    testing::Combine(
        testing::Values(Sweep{"antigravity", "", exhaust},
                        Sweep{"pool", on_pool, R"({"do": "exhaust", "what": "key", "by": "error_event"})"},
                        Sweep{"repair", "",
                              R"({"do": "next_run", "on": "antigravity", "metadata": "broken"})", 35}),
        testing::Values(R"("crash")", R"("fail")", R"("stop")", R"("edit", "message": "q")",
                        R"("recall", "message": "q")", R"("redeliver", "message": "q")",
                        R"("send", "name": "later")", R"("policy", "fallback": "pinned")",
                        R"("delay", "for": "3m")")),
    [](const auto& instance) {
      const std::string& action = std::get<1>(instance.param);
      return std::get<0>(instance.param).name + "_" + action.substr(1, action.find('"', 1) - 1);
    });

}  // namespace
}  // namespace quotasim::runner
