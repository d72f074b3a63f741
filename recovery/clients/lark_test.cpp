#include "recovery/clients/lark.hpp"

#include <gmock/gmock.h>

#include "fixtures/http_service.hpp"
#include "fixtures/lark/sealing.hpp"
#include "fixtures/test_bench.hpp"
#include "recovery/clients/lark_seal.hpp"

namespace recovery::clients::lark {
namespace {

using namespace std::chrono_literals;
namespace http = io::http;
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

// Lark's Node SDK accepts these bytes.
TEST(LarkSeal, OpensAndChecksAKnownEvent) {
  const std::string sealed = "AAECAwQFBgcICQoLDA0ODyl+fBpHoxvwc4jloPRp4y0=";
  http::Request request{.body = R"({"encrypt":")" + sealed + "\"}"};
  request.headers.add("X-Lark-Request-Timestamp", "1700000000");
  request.headers.add("X-Lark-Request-Nonce", "42");
  request.headers.add("X-Lark-Signature", "e33d404efb407e345e9ddeb40e43f5c211ecf1aed5eefa3ee898a8a3b31e5e5b");
  EXPECT_EQ(unseal(sealed, io::Secret("k1")), R"({"a":1})");
  EXPECT_TRUE(is_signed_with(request, io::Secret("k1")));
  EXPECT_FALSE(is_signed_with(request, io::Secret("k2")));
  for (std::size_t size = 0; size < 40; ++size) {
    EXPECT_FALSE(unseal(sealed.substr(0, size), io::Secret("k1")));
  }
}

class LarkClient : public testing::Test, public quotasim::fixtures::TestBench {};

TEST_F(LarkClient, WithAnEncryptKeyTakesOnlySealedAndSignedEvents) {
  const Config config{.verification_token = io::Secret("t"), .encrypt_key = io::Secret("k")};
  const auto event = [&](const std::string& token, const std::string& key) {
    http::Request request{.body = R"({"header":{"event_type":"im.message.recalled_v1","token":")" + token +
                                  "\"}}"};
    if (!key.empty()) quotasim::fixtures::lark::seal(request, key, host);
    return request;
  };
  EXPECT_TRUE(std::holds_alternative<Recall>(decode_event(event("t", "k"), config)));
  http::Request unsigned_event = event("t", "k");
  unsigned_event.headers.set("X-Lark-Request-Nonce", "another");
  for (const http::Request& forged :
       {event("t", ""), event("t", "other"), event("other", "k"), unsigned_event}) {
    EXPECT_TRUE(std::holds_alternative<Unverified>(decode_event(forged, config)));
  }
}

TEST_F(LarkClient, WaitsOutARateLimitForThatOperationOnly) {
  int calls = 0;
  const auto limit_every_call = [&](http::Exchange& exchange) -> io::Task<> {
    const bool is_token = exchange.request().target.contains("/auth/");
    calls += is_token ? 0 : 1;
    http::Response response = http::json_response(
        200, is_token ? R"({"code":0,"tenant_access_token":"t","expire":7200})" : R"({"code":99991400})");
    response.headers.add("x-ogw-ratelimit-reset", "40");
    co_await exchange.respond(std::move(response));
  };
  const quotasim::fixtures::HttpService lark(setting, limit_every_call);
  Client client(host, {.url = lark.url()});
  const auto calls_after_reply = [&] {
    EXPECT_EQ(finish(client.reply(MessageId("om_1"), "text", "uuid")).error(), Failure::not_now);
    return calls;
  };
  EXPECT_EQ(calls_after_reply(), 1);
  wait(39s);
  EXPECT_EQ(calls_after_reply(), 1);
  EXPECT_FALSE(finish(client.read(MessageId("om_1"))));
  wait(1s);
  EXPECT_EQ(calls_after_reply(), 3);
}

}  // namespace
}  // namespace recovery::clients::lark
