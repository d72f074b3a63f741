#include "recovery/io/document.hpp"

#include <gmock/gmock.h>

namespace recovery::io {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

std::string complaint(std::string_view text, void (*read)(const Field&) = [](const Field&) {}) {
  try {
    read(Field::parse(text, "f.json"));
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

TEST(Document, TakesAFileAsPeopleSaveIt) {
  const Field root =
      Field::parse("\xEF\xBB\xBF// why\r\n{\"wait\": \"1h 30m\", /* naïve */\r\n\"名\": true}\r\n", "f.json");
  EXPECT_EQ(root["wait"].duration(), 90min);
  EXPECT_TRUE(root["名"].boolean());
  EXPECT_EQ(Field::parse("2.0", "f.json").integer(0, 9), 2);
}

TEST(Document, NamesTheFileThePlaceAndTheCause) {
  EXPECT_EQ(complaint("{\"a\": [1,\n  {\"tilte\": 2}]}",
                      [](const Field& f) { f["a"].items()[1].allow_keys({"kind", "title"}); }),
            R"(f.json:2:4: a[1].tilte: unknown key "tilte"; did you mean "title"?)");
  EXPECT_EQ(complaint(R"({"é": 1, "n": "1"})", [](const Field& f) { f["n"].integer(0, 9); }),
            "f.json:1:10: n: expected a whole number, found text in quotes");
  EXPECT_EQ(complaint("{}", [](const Field& f) { f["kind"]; }), R"(f.json:1:1: the key "kind" is missing)");
  EXPECT_EQ(complaint("{\"a\": 1,\n \"a\": 2}"), R"(f.json:2:2: the key "a" appears twice)");
  EXPECT_EQ(complaint("[1,\n]"), "f.json:2:1: not valid JSON in UTF-8: remove the comma before this bracket");
  EXPECT_THAT(complaint("{“a”: 1}"), HasSubstr("straight quotes"));
  EXPECT_THAT(complaint(""), HasSubstr("f.json:1:1: not valid JSON"));
}

TEST(Document, RefusesWhatItCouldOnlyMisread) {
  EXPECT_THAT(complaint(std::string_view("{}\0{}", 5)), HasSubstr("NUL"));
  EXPECT_THAT(complaint("{} {}"), HasSubstr("expected end of input"));
  EXPECT_THAT(complaint(std::string(100'000, '[')), HasSubstr("32 levels"));
  EXPECT_THAT(complaint("18446744073709551615", [](const Field& f) { f.integer(-1, 1); }),
              HasSubstr("huge number"));
  EXPECT_THAT(complaint("{\"\\u001b[2J\": 1}", [](const Field& f) { f.allow_keys({"a"}); }),
              testing::Not(HasSubstr("\x1b")));
}

TEST(Time, DurationsNeedAUnit) {
  EXPECT_EQ(parse_duration("250ms"), 250ms);
  EXPECT_EQ(parse_duration("1.5h"), 90min);
  for (const char* bad : {"", "90", "s", "-1s", "1w", "1e3s", "nans", "400d", "10min"}) {
    EXPECT_EQ(parse_duration(bad), std::nullopt) << bad;
  }
}

TEST(Time, ProtocolTimesRoundTrip) {
  const WallTime time(1'893'456'005'123'456us);
  EXPECT_EQ(to_rfc3339(time), "2030-01-01T00:00:05.123456Z");
  EXPECT_EQ(parse_rfc3339("2030-01-01T00:00:05.123456000Z"), time);
  EXPECT_EQ(parse_rfc3339("2030-01-01T00:00:05+02:00"), std::nullopt);
  EXPECT_EQ(parse_http_date(to_http_date(time)), parse_rfc3339("2030-01-01T00:00:05Z"));
}

}  // namespace
}  // namespace recovery::io
