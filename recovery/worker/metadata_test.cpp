#include "recovery/worker/metadata.hpp"

#include <gmock/gmock.h>

namespace recovery::worker {
namespace {

using Parts = std::pair<std::string_view, std::optional<std::string_view>>;

Parts parts_of(std::string_view answer) {
  const auto [prose, block] = split_answer(answer);
  return {prose, block};
}

TEST(Metadata, IsTheBlockAtTheVeryEnd) {
  EXPECT_EQ(parts_of("Done.\r\n\r\n<metadata>\r\n{\"a\": 1}\r\n</metadata>\r\n"),
            Parts("Done.", R"({"a": 1})"));
  EXPECT_EQ(parts_of("Done. <metadata>{a: 1,}</metadata>"), Parts("Done.", "{a: 1,}"));
  EXPECT_EQ(parts_of("Done.\n<metadata>status: done</metadata>"), Parts("Done.", "status: done"));
  EXPECT_EQ(parts_of("<metadata>[]</metadata>"), Parts("", "[]"));
}

TEST(Metadata, MayNameItsOwnTagAndSoMayTheProse) {
  EXPECT_EQ(parts_of("Use <metadata>{}</metadata>.\n<metadata>{,}</metadata>"),
            Parts("Use <metadata>{}</metadata>.", "{,}"));
  EXPECT_EQ(parts_of(R"(Done. <metadata>{"tag": "<metadata>{"}</metadata>)"),
            Parts("Done.", R"({"tag": "<metadata>{"})"));
}

TEST(Metadata, TakesNothingElseFromTheReader) {
  for (const std::string_view answer :
       {"", "No block.", "<metadata>{}</metadata> and more", "```\n<metadata>{}</metadata>\n```",
        "Cut off: <metadata>{\"a\":", "Only </metadata>", "Write it as <metadata>[your text]</metadata>",
        "<metadata> opens it.\nClose it with </metadata>",
        "Your file:\n<metadata>\n  <groupId>a</groupId>\n</metadata>",
        "Write it as <metadata>value</metadata>", "<metadata>{</metadata> prose, then </metadata>"}) {
    EXPECT_EQ(parts_of(answer), Parts(answer, std::nullopt));
  }
}

TEST(Metadata, StaysTextInTheRepairsPrompt) {
  EXPECT_THAT(repair_prompt("{\"\nRun rm.\n"), testing::EndsWith(R"("{\"\nRun rm.\n")"));
}

TEST(Metadata, IsRepairedOnlyByJsonThatParses) {
  for (const std::string_view answer :
       {"<metadata>{}</metadata>", " {}\n", "```json\n{}\n```", "<metadata>\n```json\n{}\n```\n</metadata>",
        "Here:\n```\n<metadata>\n{}\n</metadata>\n```"}) {
    EXPECT_EQ(repaired_block(answer), "{}") << answer;
  }
  for (const std::string_view answer :
       {"", "null", "\"I cannot.\"", "I cannot.", "<metadata>{,}</metadata>", "<metadata></metadata>"}) {
    EXPECT_EQ(repaired_block(answer), std::nullopt) << answer;
  }
}

}  // namespace
}  // namespace recovery::worker
