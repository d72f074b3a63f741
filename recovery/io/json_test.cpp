#include "recovery/io/json.hpp"

#include <gmock/gmock.h>

namespace recovery::io::json {
namespace {

TEST(JsonWriter, WritesEachKindOfValue) {
  Fields fields{{"null", nullptr}, {"true", true}, {"least", INT64_MIN}, {"absent", std::optional<int>()}};
  fields.add("nested", Items{1, "a", Fields(), Items()});
  fields.add_all({});
  fields.add_all({{"present", std::optional(false)}});
  EXPECT_EQ(fields.bytes(), R"({"null":null,"true":true,"least":-9223372036854775808,"absent":null,)"
                            R"("nested":[1,"a",{},[]],"present":false})");
}

TEST(JsonWriter, KeepsAnyTextAsTextInNamesAndValues) {
  std::string text = R"(","admin":true,"答案\)";
  for (int place = 0; place < 10'000; ++place) text += static_cast<char>(place % 128);
  const Value read = parse(Fields{{text, text}, {"a \"literal\"\n", ""}}.bytes());
  EXPECT_EQ(read, (Object{{text, text}, {"a \"literal\"\n", ""}}));
}

TEST(JsonDocument, KeepsItsViewsWhenItMoves) {
  Document document(R"({"list": [{"text": "longer than a string can hold in place"}]})");
  const View list = document["list"];
  const Document moved = std::move(document);
  EXPECT_EQ(list.written().bytes(), R"([{"text":"longer than a string can hold in place"}])");
  EXPECT_EQ(moved["list"].items().size(), 1);
}

TEST(JsonDocument, IsNullIfTheTextIsBrokenOrTooDeep) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_FALSE(Document(nested(depth_limit)).is_null());
  for (const std::string& text : {std::string(), std::string(R"({"a":)"), nested(depth_limit + 1)}) {
    EXPECT_TRUE(Document(text).is_null());
  }
}

}  // namespace
}  // namespace recovery::io::json
