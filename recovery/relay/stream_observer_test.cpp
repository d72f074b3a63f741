#include "recovery/relay/stream_observer.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace recovery::relay {
namespace {

using namespace std::chrono_literals;

constexpr io::WallTime now(1'000'000s);
constexpr Refusal quota{.cause = Cause::quota};
constexpr Refusal rate_limit{.cause = Cause::rate_limit};
constexpr std::string_view nested = R"({"type":"error","error":{"type":"x","code":"insufficient_quota"}})";

std::string frame(std::string_view json) { return "data: " + std::string(json) + "\n\n"; }

std::optional<Refusal> observe_pieces(const std::vector<std::string_view>& pieces) {
  StreamObserver observer;
  std::optional<Refusal> found;
  for (const std::string_view piece : pieces) {
    const auto refusal = observer.observe(piece, now);
    EXPECT_FALSE(refusal && found) << "one stream was reported twice";
    if (refusal) found = refusal;
  }
  return found;
}

/// The result for the whole stream, which must also be that for a split at any byte and for single bytes.
std::optional<Refusal> observe(std::string_view stream) {
  const auto whole = observe_pieces({stream});
  std::vector<std::string_view> bytes;
  for (std::size_t cut = 0; cut < stream.size(); ++cut) {
    if (cut < 300 || stream.size() - cut < 300) {
      EXPECT_EQ(observe_pieces({stream.substr(0, cut), stream.substr(cut)}), whole) << "split at " << cut;
    }
    bytes.push_back(stream.substr(cut, 1));
  }
  EXPECT_EQ(observe_pieces(bytes), whole);
  return whole;
}

TEST(StreamObserver, FindsEachShapeOfError) {
  EXPECT_EQ(observe(frame(nested)), quota);
  EXPECT_EQ(observe(frame(R"({"type":"error","code":"rate_limit_exceeded","message":"m"})")), rate_limit);
  EXPECT_EQ(observe(frame(R"({"error":{"type":"rate_limit_error"}})")), rate_limit);
  EXPECT_EQ(observe(frame(R"({"type":"error","error":{"type":"insufficient_quota","code":401}})")), quota);
  EXPECT_EQ(observe(frame(R"({"type":"error","error":{"type":"tokens","code":"too_many_requests"}})")),
            rate_limit);
  EXPECT_EQ(
      observe(frame(
          R"({"response":{"error":{"code":"credit_balance_exhausted"},"status":"failed"},"type":"response.failed"})")),
      quota);
  EXPECT_EQ(observe(frame(R"({"\u0065rror":{"code":"insufficient\u005fquota"}})")), quota);
}

TEST(StreamObserver, IgnoresWhatOnlyLooksLikeOne) {
  for (
      const std::string_view json : {
          R"({"type":"response.output_text.delta","delta":"{\"type\":\"error\",\"code\":\"insufficient_quota\"}"})",
          R"({"type":"error","error":{"code":null,"message":"insufficient_quota"}})",
          R"({"type":"error","error":{"code":"insufficient_quota_2"}})",
          R"({"type":"response.mcp_call.failed","error":{"code":"rate_limit_exceeded"}})",
          R"({"type":"response.failed","response":{"status":"completed","error":{"code":"insufficient_quota"}}})",
          R"({"type":"response.failed","response":{"status":"failed","tools":[{"error":{"code":"insufficient_quota"}}]}})",
          R"({"error":[{"code":"insufficient_quota"}]})",
          R"({"error.code":"insufficient_quota","error":null})",
          R"({"error":{"code":"insufficient_quota"},"error":{}})",
          R"({"error":{"code":"insufficient_quota"}} and more)",
          R"({"code":"insufficient_quota","error":null})",
      }) {
    EXPECT_EQ(observe(frame(json)), std::nullopt) << json;
  }
}

TEST(StreamObserver, FollowsTheFramingOfTheStandard) {
  const std::string json(nested);
  EXPECT_EQ(observe("\xEF\xBB\xBF"
                    "data:" +
                    json + "\r\r"),
            quota);
  EXPECT_EQ(
      observe(": ping\r\ndata: {\"error\":\r\nid: 1\r\ndata\r\ndata: {\"code\":\"slow_down\"}}\r\n\r\n"),
      rate_limit);
  EXPECT_EQ(observe("data: {broken \"error\"\n\n" + frame(nested)), quota);
  EXPECT_EQ(observe("data: " + json + "\n"), std::nullopt);
  EXPECT_EQ(observe("data: " + json + "\r\n"), std::nullopt);
  EXPECT_EQ(observe(":data: " + json + "\n\nData: " + json +
                    "\n\n\xEF\xBB\xBF"
                    "data: " +
                    json + "\n\n"),
            std::nullopt);
}

TEST(StreamObserver, CountsOneFailureOnce) { EXPECT_EQ(observe(frame(nested) + frame(nested)), quota); }

TEST(StreamObserver, ReadsUpstreamsOwnWait) {
  const auto cooldown = [](const std::string& field) {
    return observe(frame(R"({"error":{"type":"usage_limit_reached",)" + field + "}}")).value().cooldown();
  };
  EXPECT_EQ(cooldown(R"("resets_in_seconds":90)"), 90s);
  EXPECT_EQ(cooldown(R"("resets_at":1000600.5)"), 600s);
  EXPECT_EQ(cooldown(R"("headers":{"retry-after":"7"})"), 7s);
  EXPECT_EQ(cooldown(R"("resets_at":5)"), 1s);
  EXPECT_EQ(cooldown(R"("resets_in_seconds":1e300)"), 1h);
  EXPECT_EQ(cooldown(R"("resets_at":null)"), 300s);
}

TEST(StreamObserver, SurvivesAReadThatEndsInsideAnEscapeOfALongString) {
  const std::string start = R"(data: {"prompt":")" + std::string(5000, 'x');
  const std::string escapes = R"(\u7b54\ud83d\ude00)";
  const std::string stream = start + escapes + std::string(9000, 'x') +
                             R"(","error":{"code":"insufficient_quota"}})"
                             "\n\n";
  for (std::size_t cut = start.size(); cut < start.size() + escapes.size(); ++cut) {
    EXPECT_EQ(observe_pieces({std::string_view(stream).substr(0, cut), std::string_view(stream).substr(cut)}),
              quota);
  }
}

TEST(StreamObserver, FindsAnErrorBehindAnyPrompt) {
  const std::string tools = std::string(500, '[') + std::string(500, ']');
  const std::string prompt = std::string(20'000, 'x') + "\xff 答 \\ud83d\\ude00 \\n";
  EXPECT_EQ(
      observe(frame(R"({"type":"response.failed","response":{"tools":)" + tools + R"(,"instructions":")" +
                    prompt + R"(","status":"failed","error":{"code":"insufficient_quota"}}})")),
      quota);
}

}  // namespace
}  // namespace recovery::relay
