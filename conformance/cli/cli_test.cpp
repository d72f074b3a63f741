// quotasim as its users call it.
#include "conformance/cli/cli_fixture.hpp"

namespace quotasim::cli {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

TEST_F(Cli, CompareProvesTheFixesAndWritesItsResult) {
  EXPECT_EQ(shell("quotasim compare --out 'my results'"), 0);
  EXPECT_THAT(read("out"),
              AllOf(HasSubstr("baseline breaks eventual-recovery"), HasSubstr("run 1 ends: out of quota"),
                    HasSubstr("pass, held: stopped"),
                    ContainsRegex("OK: [0-9]+ fixed, [0-9]+ unchanged .seed"), Not(HasSubstr("\x1b"))));
  EXPECT_EQ(
      shell("quotasim compare relay/stream-quota/split-crlf --base head --head baseline --out 'my results'"),
      1);
  const io::json::Value result = io::json::parse(read("my results/result.json"));
  EXPECT_EQ(result.at("format"), 1);
  EXPECT_EQ(result.at_pointer("/results/0/scenario"), "relay/stream-quota/split-crlf");
  EXPECT_EQ(result.at_pointer("/results/0/change"), "regressed");
  EXPECT_EQ(result.at_pointer("/results/0/base/verdict"), "pass");
  EXPECT_EQ(result.at_pointer("/results/0/head/api"), "responses");
  EXPECT_EQ(result.at_pointer("/results/1/head/api"), "chat");
  EXPECT_EQ(result.at_pointer("/results/0/head/violations/0/rule"), "quota-feedback");
  EXPECT_EQ(result.at_pointer("/results/0/head/trace_hash").as_string().size(), 16);
}

TEST_F(Cli, AnExpectedFixThatIsNoneFails) {
  EXPECT_EQ(shell("quotasim compare --expect-fixed relay/stream-quota/ relay"), 0);
  EXPECT_EQ(shell("quotasim compare relay --expect-fixed relay/stream/cut"), 1);
  EXPECT_THAT(refusal("quotasim compare relay --expect-fixed worker"), HasSubstr("not among the scenarios"));
}

TEST_F(Cli, ScenariosComeFromNamesFilesAndFolders) {
  write("mine/é a.json",
        "\xEF\xBB\xBF{\"title\": \"Mine\", // why\r\n\"kind\": \"relay\", \"steps\": [{\"do\": \"request\", "
        "\"name\": \"a\"}]}");
  EXPECT_EQ(shell("quotasim run mine 'mine/é a.json' relay/pool/exhausted"), 0);
  EXPECT_THAT(read("out"), AllOf(HasSubstr("mine/é a "), HasSubstr("OK: 4 passed")));
  EXPECT_EQ(shell("quotasim list"), 0);
  EXPECT_THAT(read("out"),
              AllOf(HasSubstr("worker/antigravity-quota/recovers"), HasSubstr("original-source-fence")));
}

TEST_F(Cli, WhatSelectsNothingIsAnError) {
  EXPECT_THAT(refusal("quotasim run relay worker/antigravity-quota/recovres"),
              HasSubstr(R"(did you mean "worker/antigravity-quota/recovers"?)"));
  EXPECT_THAT(refusal("quotasim compare ''"), HasSubstr("empty"));
  EXPECT_THAT(refusal("mkdir none && quotasim run none"), HasSubstr("no .json file"));
  EXPECT_THAT(refusal("quotasim run gone.json"), HasSubstr("gone.json: cannot read it: No such file"));
  EXPECT_THAT(refusal("quotasim run --subject haed"), HasSubstr(R"(did you mean "head"?)"));
  EXPECT_THAT(refusal("quotasim run --api messages"), HasSubstr("--api"));
  EXPECT_THAT(refusal("quotasim run --seed -1"), HasSubstr("--seed"));
  EXPECT_THAT(refusal("touch file && quotasim run --out file"), HasSubstr("--out"));
  EXPECT_THAT(refusal("quotasim"), HasSubstr("Usage"));
}

TEST_F(Cli, ABadScenarioIsRefusedWithItsPlaceAndCause) {
  const std::string send = R"({"do": "send", "name": "q"})";
  EXPECT_EQ(scenario_refusal("worker", R"({"do": "send", "nmae": "q"})"),
            "quotasim: s.json:2:16: steps[0].nmae: unknown key \"nmae\"; did you mean \"name\"?\n");
  EXPECT_THAT(scenario_refusal("worker", R"({"od": "send"})"), HasSubstr(R"(did you mean "do"?)"));
  EXPECT_THAT(scenario_refusal("worker", R"({"do": "exhuast"})"), HasSubstr(R"(did you mean "exhaust"?)"));
  EXPECT_THAT(scenario_refusal("relay", send), HasSubstr("not a step of a relay scenario"));
  EXPECT_THAT(scenario_refusal("relay", ""), HasSubstr("nothing to judge"));
  EXPECT_THAT(scenario_refusal("worker", send + "," + send), HasSubstr("an earlier step has this name"));
  EXPECT_THAT(scenario_refusal("worker", R"({"do": "wait", "for": 90})"),
              HasSubstr("steps[0].for: expected a duration"));
  EXPECT_THAT(
      scenario_refusal("worker", R"({"do": "crash", "at": {"party": "codex", "after": "turn/strat"}})"),
      HasSubstr(R"(did you mean "turn/start"?)"));
  EXPECT_THAT(scenario_refusal("worker", send, R"(, "expect": {"p": {}})"),
              HasSubstr(R"(expect.p: unknown key "p")"));
  EXPECT_THAT(scenario_refusal("worker", send, R"(, "expect": {"q": {"held": "stopped"}})"),
              HasSubstr("\"blocks\": true"));
  EXPECT_THAT(scenario_refusal("worker", send, R"(, "baseline": {"breaks": "eventual_recovery"})"),
              HasSubstr(R"(did you mean "eventual-recovery"?)"));
}

TEST_F(Cli, KeysThatWouldHaveNoEffectTogetherAreRefused) {
  const auto exhaust = [&](const std::string& keys) {
    return scenario_refusal("relay", R"({"do": "exhaust", "what": "key", )" + keys + "}");
  };
  EXPECT_THAT(exhaust(R"("limit": "quota", "code": "slow_down")"),
              HasSubstr(R"(for the limit "rate_limit")"));
  EXPECT_THAT(exhaust(R"("limit": "forbidden", "by": "error_event")"), HasSubstr("only as a status"));
  EXPECT_THAT(exhaust(R"("wait_as": "date")"), HasSubstr(R"(give the wait in "for")"));
  EXPECT_THAT(scenario_refusal("relay", R"({"do": "next_answer", "will": "cut", "for": "1s"})"),
              HasSubstr("take time"));
  EXPECT_THAT(scenario_refusal("relay", R"({"do": "crash", "what": "codex"})"), HasSubstr("no Codex"));
  EXPECT_THAT(scenario_refusal("worker", R"({"do": "send", "name": "q", "via": "app", "in": "group"})"),
              HasSubstr("the App has no groups"));
}

TEST_F(Cli, ABadSubjectIsRefusedWithItsPlaceAndCause) {
  EXPECT_THAT(subject_refusal(",\n \"promise\": \"all\""),
              HasSubstr(R"(g.json:2:2: promise: unknown key "promise"; did you mean "promises"?)"));
  EXPECT_THAT(subject_refusal(R"(, "promises": ["quota-feedbak"])"),
              HasSubstr(R"(did you mean "quota-feedback"?)"));
  EXPECT_THAT(subject_refusal("", R"("node gateway.js")"), HasSubstr("write its words as a list"));
  EXPECT_THAT(subject_refusal(R"(, "env": {"U": "${upsteram}"})"),
              AllOf(HasSubstr("env.U"), HasSubstr(R"(did you mean "upstream"?)")));
  EXPECT_THAT(subject_refusal(R"(, "headers": {"A": "b\r\nC: d"})"), HasSubstr("a header cannot hold"));
  EXPECT_THAT(subject_refusal(R"(, "files": {"../x": "t"})"), HasSubstr("inside ${work}"));
  write("t", "literal $${HOME}\n port ${prot}");
  EXPECT_THAT(subject_refusal(R"(, "files": {"x": "t"})"), HasSubstr("t:2:7: unknown variable ${prot}"));
}

}  // namespace
}  // namespace quotasim::cli
