#include <gmock/gmock.h>

#include <pugixml.hpp>

#include "reports/html.hpp"
#include "reports/json_report.hpp"
#include "reports/junit.hpp"
#include "reports/markdown.hpp"
#include "reports/terminal.hpp"
#include "reports/text.hpp"

namespace quotasim::reports {
namespace {

using testing::HasSubstr;

RunResult with(Verdict verdict) { return {.verdict = verdict}; }
RunResult breaking(const std::string& rule) {
  return {.verdict = Verdict::fail, .violations = {{.rule = rule}}};
}

Exit exit_of_comparing(const RunResult& base, const RunResult& head) {
  return exit_for(
      CompareReport{.results = {{.base = base, .head = head, .change = change_between(base, head)}}});
}

TEST(Change, IsARegressionForANewRuleOrAnyLossOfAPass) {
  const RunResult pass = with(Verdict::pass);
  EXPECT_EQ(change_between(pass, pass), Change::unchanged);
  EXPECT_EQ(change_between(breaking("a"), pass), Change::fixed);
  EXPECT_EQ(change_between(breaking("a"), breaking("a")), Change::still_failing);
  EXPECT_EQ(change_between(breaking("a"), breaking("b")), Change::regressed);
  EXPECT_EQ(change_between(pass, with(Verdict::skipped)), Change::regressed);
  EXPECT_EQ(change_between(pass, with(Verdict::inconclusive)), Change::regressed);
  EXPECT_EQ(change_between(breaking("a"), with(Verdict::skipped)), Change::not_compared);
  EXPECT_EQ(change_between(with(Verdict::skipped), pass), Change::not_compared);
  RunResult failure = breaking("a");
  EXPECT_EQ(change_between(with(Verdict::skipped), failure), Change::regressed);
  failure.known_failure = "It is new";
  EXPECT_EQ(change_between(with(Verdict::skipped), failure), Change::not_compared);
  EXPECT_EQ(change_between(pass, failure), Change::regressed);
}

TEST(Exit, IsNeverZeroWithoutAVerdict) {
  const auto exit_of = [](std::vector<RunResult> results) {
    return exit_for(RunReport{.results = std::move(results)});
  };
  EXPECT_EQ(exit_of({with(Verdict::pass), with(Verdict::skipped)}), Exit::all_held);
  EXPECT_EQ(exit_of({with(Verdict::skipped)}), Exit::no_verdict);
  EXPECT_EQ(exit_of({with(Verdict::pass), with(Verdict::inconclusive)}), Exit::no_verdict);
  EXPECT_EQ(exit_of({breaking("a"), with(Verdict::inconclusive)}), Exit::broken);
  EXPECT_EQ(exit_of_comparing(breaking("a"), breaking("a")), Exit::all_held);
  EXPECT_EQ(exit_of_comparing(with(Verdict::skipped), with(Verdict::skipped)), Exit::no_verdict);
  EXPECT_EQ(exit_of_comparing(with(Verdict::inconclusive), with(Verdict::pass)), Exit::no_verdict);
}

TEST(Text, StaysTextInEveryReport) {
  RunResult result = breaking("a");
  result.title = "\x1b[2J\r答案 \xff \"a\\b\"";
  const RunReport report{.results = {result}};
  EXPECT_THAT(to_terminal(report, false), HasSubstr(R"(\x1b[2J\r答案 \xff "a\b")"));
  EXPECT_THAT(to_json(report), HasSubstr("\\u001b[2J\\r答案 \uFFFD"));
  EXPECT_EQ(shell_line({"run", "my file's $HOME", ""}), R"(run 'my file'\''s $HOME' '')");
}

TEST(Text, ColumnsLineUpWithWideLetters) {
  Page page(false);
  page.table({{{"答案"}, {"x"}}, {{"é"}, {"y"}}});
  EXPECT_EQ(page.text(), "答案  x\né     y\n");
}

TEST(Junit, FailsJustWhatDecidesTheExitCodeAndKeepsTextAsText) {
  RunResult hostile = breaking("a");
  hostile.scenario = "]]></testcase>\x01\xff\xef\xbf\xbf答";
  hostile.output = hostile.scenario;
  RunResult known = breaking("a");
  known.known_failure = "why";
  const RunReport report{.results = {hostile, known, with(Verdict::inconclusive), with(Verdict::skipped)}};
  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(to_junit(digest_of(report)).c_str()));
  for (const char* kind : {"//failure", "//error", "//skipped"}) {
    EXPECT_EQ(document.select_nodes(kind).size(), 1) << kind;
  }
  EXPECT_STREQ(document.select_node("//testcase/@name").attribute().value(),
               R"(]]></testcase>\x01\xff\uffff答)");
}

TEST(Markdown, KeepsTextInCodeAndStaysShort) {
  RunResult hostile = breaking("a");
  hostile.scenario = "`` @all\n# <b>";
  hostile.title = "````";
  const std::string text = to_markdown(digest_of(RunReport{.results = std::vector(10'000, hostile)}));
  EXPECT_THAT(text, HasSubstr(R"(#### ``` `` @all\n# <b> ``` ` FAIL a `)"));
  EXPECT_THAT(text, HasSubstr("`````text\n````\n"));
  EXPECT_THAT(text, HasSubstr("more, which are in the full report"));
  EXPECT_LT(text.size(), 65'536);
}

TEST(Html, CannotBeEndedByItsData) {
  EXPECT_THAT(to_html(R"("</script><!--")"), HasSubstr(R"("\u003c/script>\u003c!--")"));
}

}  // namespace
}  // namespace quotasim::reports
