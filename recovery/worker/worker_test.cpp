// The worker's pure decisions and its HTTP side. Whole stories are in conformance/runner.
#include "recovery/worker/worker.hpp"

#include <gmock/gmock.h>

#include "conformance/scenario/scenario_file.hpp"
#include "fixtures/test_bench.hpp"
#include "recovery/io/race.hpp"
#include "recovery/worker/antigravity_route.hpp"
#include "recovery/worker/intake.hpp"

namespace recovery::worker {
namespace {

using namespace std::chrono_literals;
using clients::antigravity::Readback;
using Kind = clients::antigravity::Step::Kind;
using testing::HasSubstr;
namespace http = io::http;

TEST(Holds, HaveTheirPublicNamesInTheirOrder) {
  EXPECT_THAT(io::names_of<Hold>(), testing::ElementsAreArray(quotasim::scenario::hold_reasons()));
}

TEST(Commands, AreRecognisedAsPeopleTypeThem) {
  for (const char* text : {"/stop", " /STOP\n", "@_user_1 /stop", "/stop now", "\u3000/stop\u00a0"}) {
    EXPECT_EQ(kind_of_text(text), MessageKind::stop) << text;
  }
  EXPECT_EQ(kind_of_text("/stopwatch"), MessageKind::command);
  for (const char* text : {"", "/", "do not /stop", "/usr/bin is full"}) {
    EXPECT_EQ(kind_of_text(text), MessageKind::text) << text;
  }
}

class AntigravityProof : public testing::Test {
 protected:
  /// Judges two readbacks, of which either one alone has the change.
  std::optional<Hold> judge(const std::function<void(Readback&)>& change) const {
    Readback changed = clean_;
    change(changed);
    const auto hold = judge_readbacks(turn_, "hello", clean_, changed);
    EXPECT_EQ(judge_readbacks(turn_, "hello", changed, clean_), hold);
    return hold;
  }

 private:
  Turn turn_{.dispatched_at = io::WallTime(100s), .ended_at = io::WallTime(110s)};
  Readback clean_{
      .idle = true,
      .steps = {{.kind = Kind::input, .text = "hello", .execution_id = "x", .created_at = io::WallTime(105s)},
                {.kind = Kind::quota_error}},
      .consistent = true};
};

TEST_F(AntigravityProof, NeedsOurOwnInput) {
  EXPECT_EQ(judge([](Readback&) {}), std::nullopt);
  EXPECT_EQ(judge([](Readback& r) { r.steps.clear(); }), Hold::anchor_missing);
  EXPECT_EQ(judge([](Readback& r) { r.steps[0].text = "hullo"; }), Hold::anchor_missing);
  EXPECT_EQ(judge([](Readback& r) { r.steps[0].execution_id = ""; }), Hold::anchor_missing);
  EXPECT_EQ(judge([](Readback& r) { r.steps[0].created_at = io::WallTime(98s); }), Hold::anchor_missing);
  EXPECT_EQ(judge([](Readback& r) { r.steps[0].created_at = io::WallTime(112s); }), Hold::anchor_missing);
}

TEST_F(AntigravityProof, NeedsExactlyAQuotaErrorAfterIt) {
  EXPECT_EQ(judge([](Readback& r) { r.steps[1].kind = Kind::other_error; }), Hold::not_quota);
  EXPECT_EQ(judge([](Readback& r) { r.steps[1].kind = Kind::unknown; }), Hold::effect_unknown);
  EXPECT_EQ(judge([](Readback& r) { r.steps.pop_back(); }), Hold::effect_unknown);
  EXPECT_EQ(judge([](Readback& r) { r.steps.push_back({.kind = Kind::tool}); }), Hold::effect_observed);
  EXPECT_EQ(judge([](Readback& r) { r.steps.insert(r.steps.begin(), {.kind = Kind::bookkeeping}); }),
            Hold::effect_unknown);
}

TEST_F(AntigravityProof, NeedsTwoEqualIdleReadbacks) {
  EXPECT_EQ(judge([](Readback& r) { r.idle = false; }), Hold::readback_unstable);
  EXPECT_EQ(judge([](Readback& r) { r.consistent = false; }), Hold::readback_unstable);
  EXPECT_EQ(judge([](Readback& r) { r.fingerprint = "other"; }), Hold::readback_unstable);
}

TEST(Look, GoesStaleWithAgeAndWithThePolicy) {
  const Case known{.policy = std::make_shared<Policy>(Policy{.revision = 2})};
  const auto after = [&](io::Duration age, const Look& look) {
    return observed_obstacle(known, look, io::Instant(age));
  };
  EXPECT_EQ(after(120s, {.capacity = true, .policy_revision = 2}), std::nullopt);
  EXPECT_EQ(after(1s, {.capacity = false, .policy_revision = 2}), Hold::no_capacity);
  EXPECT_EQ(after(1s, {.capacity = true, .policy_revision = 1}), Hold::capacity_stale);
  EXPECT_EQ(after(121s, {.capacity = true, .source_read_at = io::Instant(2s), .policy_revision = 2}),
            Hold::capacity_stale);
  EXPECT_EQ(after(121s, {.capacity = true, .capacity_asked_at = io::Instant(2s), .policy_revision = 2}),
            Hold::source_unavailable);
}

/// A worker whose executors and Lark cannot be reached, so that its requests wait.
class App : public testing::Test, public quotasim::fixtures::TestBench {
 protected:
  App() { start(); }
  ~App() override { machine.shut_down(); }

  void start() {
    machine.crash();
    machine.start(run(host, *database, config, io::forever()));
  }

  http::Response call(std::string_view method, std::string path, std::string body = "",
                      const std::string& token = "app") {
    http::Request request = http::json_request(method, std::move(path), std::move(body));
    request.headers.add("Authorization", "Bearer " + token);
    return fetch({.address = config.listen}, request);
  }

  int post(const std::string& id, const std::string& text = "hello", const std::string& chat = "chat",
           const std::string& sender = "owner") {
    return call("POST", "/app/messages",
                io::json::serialize(
                    io::json::Object{{"id", id}, {"chat", chat}, {"sender", sender}, {"text", text}}))
        .status;
  }

  int lark_event(const std::string& id, const std::string& text, std::int64_t written_at,
                 const std::string& token = "verify") {
    return call(
               "POST", "/lark/events",
               R"({"header":{"event_type":"im.message.receive_v1","token":")" + token +
                   R"("},"event":{"sender":{"sender_type":"user","sender_id":{"open_id":"owner"}},"message":{"message_id":")" +
                   id + R"(","chat_id":"chat","chat_type":"p2p","message_type":"text","create_time":")" +
                   std::to_string(written_at) + R"(","content":"{\"text\":\")" + text + R"(\"}"}}})")
        .status;
  }

  std::string hold_of(const std::string& id) {
    wait(1s);
    const io::json::Value request = io::json::parse(call("GET", "/app/requests/" + io::url_escape(id)).body);
    return std::string(io::json::View(request)["hold"].text());
  }

  Config config{
      .listen = {.port = 8401},
      .app_token = io::Secret("app"),
      .lark = {.verification_token = io::Secret("verify")},
      .policy = {.owners = {UserId("owner")}, .bindings = {{ChatId("chat"), {.session = SessionId("s")}}}}};
  std::unique_ptr<store::Database> database = store::Database::in_memory();
};

TEST_F(App, NeedsItsTokenAndAnOwner) {
  EXPECT_EQ(call("GET", "/app/policy", "", "wrong").status, 401);
  EXPECT_EQ(call("GET", "/health", "", "wrong").status, 200);
  EXPECT_EQ(lark_event("om_1", "hello", 1, "wrong"), 401);
  EXPECT_EQ(call("GET", "/app/requests/om_1").status, 404);
  EXPECT_EQ(post("1", "hello", "chat", "stranger"), 403);
  EXPECT_EQ(post("2", "hello", "unbound"), 202);
  EXPECT_EQ(hold_of("app_2"), "unauthorized");
  EXPECT_EQ(
      call("POST", "/lark/events", R"({"type":"url_verification","token":"verify","challenge":"c\""})").body,
      R"({"challenge":"c\""})");
}

TEST_F(App, TakesAMessageOnceWhateverItsId) {
  const std::string id = "a/b?'; DROP TABLE requests\n";
  EXPECT_EQ(post(id), 202);
  EXPECT_EQ(post(id), 202);
  EXPECT_EQ(post(id, "other words"), 409);
  EXPECT_EQ(hold_of("app_" + id), "readback_unavailable");
  EXPECT_THAT(machine.log(), testing::Not(HasSubstr("DROP TABLE")));
  EXPECT_THAT(call("POST", "/app/messages", R"({"chat":"chat","sender":"owner","txt":"a"})").body,
              HasSubstr(R"(did you mean \"text\")"));
}

TEST_F(App, OrdersMessagesByWhenTheyWereWritten) {
  lark_event("om_stop", "/stop", 2000);
  lark_event("om_earlier", "hello", 1000);
  lark_event("om_later", "hello", 3000);
  EXPECT_EQ(hold_of("om_earlier"), "stopped");
  EXPECT_EQ(hold_of("om_later"), "readback_unavailable");
}

TEST_F(App, ARequestThatWaitsKeepsItsPlace) {
  post("first");
  post("second");
  wait(1min);
  EXPECT_EQ(hold_of("app_first"), "readback_unavailable");
  EXPECT_EQ(hold_of("app_second"), "");
}

TEST_F(App, StopsWhatLarkStampedWithAClockAheadOfOurs) {
  lark_event("om_1", "hello", io::unix_millis(host.clock.wall() + 1min));
  post("stop", "/stop");
  EXPECT_EQ(hold_of("om_1"), "stopped");
}

TEST_F(App, APolicyLastsUntilTheAppOrTheConfigurationChangesIt) {
  const std::string pinned = R"("owners":[],"bindings":{},"fallback":"pinned"})";
  EXPECT_EQ(call("PUT", "/app/policy", R"({"revision":7,)" + pinned).status, 409);
  EXPECT_EQ(call("PUT", "/app/policy", R"({"revision":1,)" + pinned).status, 200);
  start();
  EXPECT_THAT(call("GET", "/app/policy").body, HasSubstr(R"("revision":2,"owners":[])"));
  config.policy.steward_api_pool = true;
  start();
  EXPECT_THAT(call("GET", "/app/policy").body, HasSubstr(R"("revision":3,"owners":["owner"])"));
}

TEST_F(App, ShowsARepairThatWaitsAsQueued) {
  machine.crash();
  Store store(*database, config.policy);
  Request request{.message = {.id = RequestId("app_1"), .chat = ChatId("chat"), .sender = UserId("owner")},
                  .session = SessionId("s"),
                  .state = RequestState::answered};
  store.add_request(request, std::nullopt);
  store.set_metadata(request.message.id, "{");
  request.message.id = repair_id_for(request.message.id);
  request.message.kind = MessageKind::repair;
  request.state = RequestState::failed;
  store.add_request(request, host.clock.wall() + 1h);
  start();
  EXPECT_THAT(call("GET", "/app/requests/app_1").body, HasSubstr(R"("repair":{"state":"queued")"));
}

TEST_F(App, LooksAtARequestThatCameAfterTheClockWasSetBack) {
  EXPECT_EQ(post("1"), 202);
  machine.set_clock_by(-1h);
  EXPECT_EQ(post("2", "hello", "unbound"), 202);
  EXPECT_EQ(hold_of("app_2"), "unauthorized");
}

TEST_F(App, RefusesAPoolThatItHasNoRelayFor) {
  const std::string policy = R"({"owners":[],"bindings":{},"steward_api_pool":true})";
  EXPECT_EQ(call("PUT", "/app/policy", policy).status, 400);
  config.relay.emplace();
  start();
  EXPECT_EQ(call("PUT", "/app/policy", policy).status, 200);
}

}  // namespace
}  // namespace recovery::worker
