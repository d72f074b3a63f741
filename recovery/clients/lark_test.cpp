#include "recovery/clients/lark.hpp"

#include <gmock/gmock.h>

#include "recovery/io/json.hpp"

namespace recovery::clients::lark {
namespace {

namespace json = io::json;

TEST(LarkText, IsSplitIntoPartsThatFitAndLoseNothing) {
  EXPECT_THAT(split_to_fit("short"), testing::ElementsAre("short"));
  for (const std::string_view unit : {"a", "答", "\"", "\x01", "a line\n"}) {
    std::string text;
    while (text.size() < 400'000) text += unit;
    std::string joined;
    for (const std::string& part : split_to_fit(text)) {
      const std::string content = json::serialize(json::Object{{"text", part}});
      EXPECT_LT(json::serialize(json::Value(content)).size(), 149'000);
      EXPECT_TRUE(json::parse(content).is_object()) << "a letter was split";
      EXPECT_TRUE(part.ends_with(unit));
      joined += part.substr(part.find('\n') + 1);
    }
    EXPECT_TRUE(joined == text) << unit;
  }
}

TEST(LarkEvent, KeepsContentThatDoesNotParse) {
  const Event event = decode_event(
      {.body =
           R"({"header":{"event_type":"im.message.receive_v1","token":"t"},"event":{"message":{"message_id":"om_1",
          "create_time":"1","message_type":"text","content":"{\"text\":\"half \\ud83d\"}"}}})"},
      {.verification_token = io::Secret("t")});
  EXPECT_FALSE(std::get<Message>(event).plain_text);
  EXPECT_THAT(std::get<Message>(event).text, testing::HasSubstr("half"));
}

}  // namespace
}  // namespace recovery::clients::lark
