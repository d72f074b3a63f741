// explore, sweep and merge as their users call them.
#include <csignal>
#include <thread>

#include "conformance/cli/cli_fixture.hpp"
#include "conformance/runner/interruption.hpp"

namespace quotasim::cli {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

class Campaigns : public Cli {
 protected:
  io::json::Value result_in(const std::string& folder) const {
    return io::json::parse(read(folder + "/result.json"));
  }
};

TEST_F(Campaigns, FindBothFaultsOfTheBaselineAsShortScenarios) {
  EXPECT_EQ(shell("quotasim explore --subject baseline --runs 150 --out 'a night'"), 1);
  std::vector<std::string> rules;
  const io::json::Value result = result_in("a night");
  for (const io::json::View failure : result.at("failures").as_array()) {
    const std::string rule(failure["rule"].text());
    rules.push_back(rule);
    EXPECT_LE(failure["steps"].integer(), 6);
    EXPECT_EQ(shell("quotasim run --subject baseline 'a night/" + std::string(failure["file"].text()) + "'"),
              1);
    EXPECT_THAT(read("out"), HasSubstr("baseline breaks " + rule));
  }
  EXPECT_THAT(rules, AllOf(Contains("quota-feedback"), Contains("eventual-recovery")));
}

TEST_F(Campaigns, FindTheSameWithAnyJobsAndShards) {
  const std::string explore = "quotasim explore --subject baseline --runs 7 --seed 5 ";
  EXPECT_EQ(shell(explore + "--jobs 1 --out one; " + explore + "--jobs 3 --out many; for k in 1 2; do " +
                  explore + "--shard $k/2 --out s$k; done; quotasim merge s2 s1 --out joined"),
            1);
  EXPECT_EQ(shell("for other in many joined; do diff -r one/failures $other/failures && diff one/result.json "
                  "$other/result.json || exit; done"),
            0)
      << read("out");
  EXPECT_THAT(refusal("quotasim merge s1 --out part"), HasSubstr("shard 2/2 is missing"));
  EXPECT_THAT(refusal("quotasim merge s1 s1 --out part"), HasSubstr("given twice"));
  EXPECT_THAT(refusal("quotasim merge s1 one --out part"), HasSubstr("another campaign"));
}

TEST_F(Campaigns, ListWhatTheyNeverReached) {
  EXPECT_EQ(shell("quotasim explore --runs 1 --out o"), 0);
  EXPECT_THAT(read("out"), AllOf(HasSubstr("hold: session_busy"), HasSubstr("fault: "), HasSubstr("point: "),
                                 HasSubstr("OK: 1 run,")));
  EXPECT_GT(result_in("o").at("events").as_int64(), 0);
}

TEST_F(Campaigns, LeaveAValidResultWhenInterrupted) {
  // The threads start just after the signals are caught.
  EXPECT_EQ(shell("quotasim explore --for 1h --out o & until [ $(ls /proc/$!/task | wc -l) -gt 1 ]; do sleep "
                  "0.01; done; kill -TERM $!; wait $!"),
            130);
  EXPECT_EQ(result_in("o").at("interrupted"), true);
}

TEST_F(Campaigns, ASweepFindsWhatItsScenarioAloneDoesNot) {
  write(
      "s.json",
      R"({"title": "t", "kind": "relay", "api": "chat", "steps": [{"do": "exhaust", "what": "key", "by": "error_event"}, {"do": "request", "name": "a"}, {"do": "request", "name": "b"}]})");
  EXPECT_EQ(shell("quotasim sweep s.json --out o"), 0);
  EXPECT_GT(result_in("o").at("runs").as_int64(), 300);
  write(
      "w.json",
      R"({"title": "t", "kind": "worker", "given": {"executor": "codex", "role": "steward", "steward_api_pool": true}, "steps": [{"do": "send", "name": "q"}]})");
  EXPECT_EQ(shell("quotasim run w.json --subject baseline"), 0);
  EXPECT_EQ(shell("quotasim sweep w.json --subject baseline --fail-fast --out o"), 1);
  EXPECT_EQ(result_in("o").at_pointer("/results/0/verdict"), "fail");
}

TEST_F(Campaigns, ASweepTakesAStoryThatASweepSavedWithAnySeed) {
  write(
      "s.json",
      R"({"title": "t", "kind": "worker", "seed": 7, "steps": [{"do": "send", "name": "added-by-sweep"}]})");
  EXPECT_EQ(shell("quotasim sweep s.json --out own && quotasim sweep s.json --seed 5 --out given"), 0)
      << read("err");
  EXPECT_THAT(io::json::serialize(result_in("own").at_pointer("/results/0/replay")),
              HasSubstr(R"("--seed","7")"));
  EXPECT_THAT(io::json::serialize(result_in("given").at_pointer("/results/0/replay")),
              HasSubstr(R"("--seed","5")"));
}

TEST(StopSignals, CountOnceIfTheyComeTogetherAndKillIfOneComesLater) {
  const auto signal_twice = [](std::chrono::milliseconds pause) {
    runner::catch_stop_signals();
    std::ignore = std::raise(SIGTERM);
    std::this_thread::sleep_for(pause);
    std::ignore = std::raise(SIGTERM);
    std::_Exit(runner::stop_was_asked() ? 0 : 1);
  };
  EXPECT_EXIT(signal_twice({}), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(signal_twice(std::chrono::milliseconds(400)), testing::KilledBySignal(SIGTERM), "");
}

TEST_F(Campaigns, WhatTheyFoundInHeadStaysMended) {
  EXPECT_EQ(shell("quotasim run '" SOURCE_DIR "/conformance/explore/found'"), 0) << read("out");
}

TEST_F(Campaigns, RefuseBadOptions) {
  for (const char* options :
       {"--runs 0", "--runs 1e3", "--for 8", "--jobs 0", "--shard 3/2", "--shard 0/2", "--shard 1"}) {
    EXPECT_THAT(refusal(std::string("quotasim explore ") + options), HasSubstr("expected")) << options;
  }
}

}  // namespace
}  // namespace quotasim::cli
