// The relay against an upstream that answers with exact bytes, which the fake upstream would not send.
#include "recovery/relay/relay.hpp"

#include <gmock/gmock.h>
#include <zlib.h>

#include "fixtures/test_bench.hpp"
#include "recovery/io/http_server.hpp"

namespace recovery::relay {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
namespace http = io::http;

constexpr std::string_view quota_frame = "data: {\"error\":{\"code\":\"insufficient_quota\"}}\n\n";

io::Task<> respond(http::Exchange& exchange, http::Response response) {
  co_await exchange.respond(std::move(response));
}

io::Task<> answer_slowly(io::Clock& clock, http::Exchange& exchange, io::Duration length) {
  exchange.begin(200, {});
  std::ignore = co_await exchange.flush();
  co_await clock.sleep(length);
  exchange.append("late");
  exchange.finish();
  std::ignore = co_await exchange.flush();
}

std::string deflated(std::string_view text) {
  uLongf size = compressBound(text.size());
  std::string bytes(size, '\0');
  compress(reinterpret_cast<Bytef*>(bytes.data()), &size, reinterpret_cast<const Bytef*>(text.data()),
           text.size());
  return bytes.substr(0, size);
}

class FailingStore final : public store::TransactionGate {
 public:
  io::Task<> before(std::string_view /*transaction*/) override {
    if (fails) throw store::StoreError("disk full");
    co_return;
  }
  io::Task<> after(std::string_view /*transaction*/) override { co_return; }

  bool fails = false;
};

class Relay : public testing::Test, public quotasim::fixtures::TestBench {
 protected:
  Relay() {
    machine.start(http::serve(host.clock, *upstream, {}, [this](http::Exchange& exchange) {
      keys_used.emplace_back(exchange.request().bearer_token());
      last_request = exchange.request();
      const auto scripted = scripts.find(keys_used.back());
      return scripted != scripts.end() ? scripted->second(exchange)
                                       : respond(exchange, {.status = 200, .body = "fine"});
    }));
  }
  ~Relay() override {
    relay.shut_down();
    machine.shut_down();
  }

  void start(int key_count = 2, const ObserverFactory& make_observer = make_stream_observer) {
    relay.crash();
    Config config{.listen = url.address,
                  .upstream = {.address = upstream->address()},
                  .worker_token = io::Secret("token"),
                  .limits = limits};
    for (int key = 1; key <= key_count; ++key) {
      config.keys.push_back({KeyId(std::to_string(key)), io::Secret("sk-" + std::to_string(key))});
    }
    relay.start(run(relay.host(), *database, config, until_stopped(), make_observer));
  }

  io::Task<> until_stopped() { co_await stop.wait(); }

  void answer(const std::string& key, int status, const std::string& body = "",
              const std::string& retry_after = "") {
    http::Response response{.status = status, .body = body};
    if (!retry_after.empty()) response.headers.add("Retry-After", retry_after);
    scripts[key] = [response](http::Exchange& exchange) { return respond(exchange, response); };
  }

  static http::Request request_for(const std::string& model = "m",
                                   const std::string& path = "/v1/responses") {
    http::Request request =
        http::json_request("POST", path, R"({"input":{"model":"decoy"},"model":")" + model + "\"}");
    request.headers.add("Authorization", "Bearer token");
    return request;
  }

  http::Response ask(const std::string& model = "m") { return fetch(url, request_for(model)); }

  /// Whether a request for the model is sent with the first key.
  bool first_key_is_used(const std::string& model = "m") {
    scripts.clear();
    keys_used.clear();
    ask(model);
    return keys_used.at(0) == "sk-1";
  }

  /// Its first key's answer has begun, and ends after that time.
  http::Call begin_slow_answer(http::Client& client, io::Duration length) {
    scripts["sk-1"] = [this, length](http::Exchange& exchange) {
      return answer_slowly(host.clock, exchange, length);
    };
    http::Call call = finish(client.open()).value();
    const http::Request request = request_for();
    finish(call.send(request)).value();
    return call;
  }

  std::unique_ptr<io::Stream> connect() { return finish(host.network.connect(url.address)).value(); }

  std::string next_bytes(io::Stream& stream) {
    std::string bytes;
    wait(1s);
    std::ignore = finish(stream.read(bytes));
    return bytes;
  }

  const io::Url url{.address = {.port = 8400}};
  std::unique_ptr<io::Listener> upstream = host.network.listen({});
  std::map<std::string, http::Handler> scripts;
  std::vector<std::string> keys_used;
  http::Request last_request;
  http::Limits limits;
  io::Signal stop{host.clock};
  FailingStore gate;
  std::unique_ptr<store::Database> database = store::Database::in_memory(&gate);
  quotasim::sim::Machine relay{world, "relay"};
};

TEST_F(Relay, RestsAKeyForAsLongAndAsWidelyAsItsRefusalSays) {
  struct Row {
    int status;
    std::string body;
    std::string retry_after;
    io::Duration rest;
    bool for_every_model;
  };
  const std::string quota = R"({"error":{"code":"insufficient_quota"}})";
  start();
  for (const Row& row :
       {Row{429, "{}", "Tue, 01 Jan 2030 00:02:00 GMT", 120s, false}, Row{429, quota, "", 300s, true},
        Row{429, "not JSON", "", 30s, false}, Row{401, "", "", 300s, true}, Row{403, "", "", 30s, false},
        Row{403, quota, "", 300s, true}, Row{429, quota, "7", 7s, true}, Row{429, "", "soon", 30s, false},
        Row{429, "", "99999999999999999999", 1h, false}}) {
    SCOPED_TRACE(std::to_string(row.status) + " " + row.body + " " + row.retry_after);
    answer("sk-1", row.status, row.body, row.retry_after);
    EXPECT_EQ(ask().body, "fine");
    EXPECT_EQ(first_key_is_used("another"), !row.for_every_model);
    wait(row.rest - 1s);
    start();
    EXPECT_FALSE(first_key_is_used());
    wait(1s);
    EXPECT_TRUE(first_key_is_used());
  }
}

TEST_F(Relay, PassesOnAnyOtherStatusWithoutAnotherKey) {
  start();
  answer("sk-1", 503, std::string(quota_frame));
  const http::Response response = ask();
  EXPECT_EQ(response.status, 503);
  EXPECT_EQ(response.body, quota_frame);
  EXPECT_THAT(keys_used, ElementsAre("sk-1"));
  EXPECT_TRUE(first_key_is_used());
}

TEST_F(Relay, TriesTenKeysAtMost) {
  start(12);
  for (int key = 1; key <= 12; ++key) answer("sk-" + std::to_string(key), 429, "", std::to_string(100 - key));
  EXPECT_EQ(ask().status, 429);
  EXPECT_EQ(keys_used.size(), 10);
  const http::Response response = ask();
  EXPECT_EQ(keys_used.size(), 12);
  EXPECT_EQ(response.headers["Retry-After"], "88");
  EXPECT_THAT(response.body, HasSubstr("rate_limit_error"));
}

TEST_F(Relay, ForbidsARetryOnlyIfUpstreamMayHaveTheRequest) {
  start();
  scripts["sk-1"] = [](http::Exchange&) -> io::Task<> { co_return; };
  const http::Response unanswered = ask();
  EXPECT_EQ(unanswered.status, 502);
  EXPECT_EQ(unanswered.headers["x-should-retry"], "false");
  EXPECT_EQ(keys_used.size(), 1);

  machine.crash();
  upstream.reset();
  const http::Response unreached = ask();
  EXPECT_EQ(unreached.status, 502);
  EXPECT_EQ(unreached.headers["x-should-retry"], "");
}

TEST_F(Relay, NeverEndsTidilyAfterACutAtAnyByte) {
  start(1);
  scripts["sk-1"] = [](http::Exchange& exchange) -> io::Task<> {
    exchange.begin(200, {});
    exchange.append("data: one\n\n");
    exchange.append("data: two\n\n");
    exchange.finish();
    std::ignore = co_await exchange.flush();
  };
  for (const auto kind : {quotasim::sim::Mishap::Kind::cut, quotasim::sim::Mishap::Kind::reset}) {
    std::size_t after_bytes = 0;
    for (http::Response response; response.status != 200; ++after_bytes) {
      wait(10s);
      world.plan_response_mishap(upstream->address().port, {.kind = kind, .after_bytes = after_bytes});
      response = ask();
      if (response.status == 200) {
        EXPECT_EQ(response.body, "data: one\n\ndata: two\n\n");
      }
    }
    EXPECT_GT(after_bytes, 100);
  }
}

TEST_F(Relay, DropsUpstreamWhenTheClientLeavesOrTheStreamFallsSilent) {
  start();
  std::vector<std::int64_t> dropped_at;
  const auto stall = [&](http::Exchange& exchange) -> io::Task<> {
    exchange.begin(200, {});
    std::ignore = co_await exchange.flush();
    co_await exchange.until_client_leaves();
    dropped_at.push_back(recorder.now() / 1s);
  };
  scripts["sk-1"] = stall;
  http::Client client(host.clock, host.network, url);
  EXPECT_EQ(finish(client.fetch(request_for(), 5s)), std::unexpected(io::Error::timed_out));
  EXPECT_EQ(finish(client.fetch(request_for(), 1h)), std::unexpected(io::Error::closed));
  wait(1s);
  EXPECT_THAT(dropped_at, ElementsAre(5, 305));
}

TEST_F(Relay, ReadsUpstreamNoFasterThanItsClientReads) {
  start();
  constexpr int megabyte = 1 << 20;
  int megabytes_sent = 0;
  const auto flood = [&](http::Exchange& exchange) -> io::Task<> {
    exchange.begin(200, {});
    for (; megabytes_sent < 8; ++megabytes_sent) {
      exchange.append(std::string(megabyte, ':'));
      std::ignore = co_await exchange.flush();
    }
    exchange.finish();
    std::ignore = co_await exchange.flush();
  };
  scripts["sk-1"] = flood;
  http::Client client(host.clock, host.network, url);
  http::Call call = finish(client.open()).value();
  const http::Request request = request_for();
  finish(call.send(request)).value();
  wait(1min);
  EXPECT_LE(megabytes_sent, 1);
  while (!call.done()) finish(call.receive()).value();
  EXPECT_EQ(call.response().body.size(), 8 * megabyte);
}

TEST_F(Relay, HeedsARefusalWhoseClientHasLeft) {
  start();
  scripts["sk-1"] = [](http::Exchange& exchange) -> io::Task<> {
    exchange.begin(429, {}, 100);
    std::ignore = co_await exchange.flush();
    co_await exchange.until_client_leaves();
  };
  http::Client client(host.clock, host.network, url);
  EXPECT_FALSE(finish(client.fetch(request_for(), 1s)));
  wait(10s);
  EXPECT_THAT(keys_used, ElementsAre("sk-1"));
  EXPECT_FALSE(first_key_is_used());
}

TEST_F(Relay, ARequestWithoutAModelRestsNoOtherModel) {
  start();
  answer("sk-1", 403);
  ask("");
  EXPECT_TRUE(first_key_is_used());
  EXPECT_FALSE(first_key_is_used(""));
}

TEST_F(Relay, LeavesTheStreamAloneIfItsStoreOrObserverFails) {
  struct Broken final : BodyObserver {
    std::optional<Refusal> observe(std::string_view /*bytes*/, io::WallTime /*now*/) override {
      throw std::bad_alloc();
    }
  };
  start(2, [] { return std::make_unique<Broken>(); });
  answer("sk-1", 200, std::string(quota_frame));
  EXPECT_EQ(ask().body, quota_frame);

  start();
  gate.fails = true;
  EXPECT_EQ(ask().body, quota_frame);
  EXPECT_FALSE(first_key_is_used());
}

TEST_F(Relay, KeepsCredentialsAndConnectionHeadersToItself) {
  start();
  http::Request request = request_for("m", "/v1/chat/completions?a=b");
  for (const auto& [name, value] : {std::pair("Session-Id", "kept"),
                                    {"X-Api-Key", "token"},
                                    {"Connection", "X-Hop"},
                                    {"X-Hop", "1"},
                                    {"Accept-Encoding", "gzip"}}) {
    request.headers.add(name, value);
  }
  fetch(url, request);
  EXPECT_EQ(last_request.target, "/v1/chat/completions?a=b");
  EXPECT_EQ(last_request.body, request.body);
  EXPECT_EQ(last_request.headers["session-id"], "kept");
  EXPECT_EQ(last_request.headers["x-api-key"], "");
  EXPECT_EQ(last_request.headers["x-hop"], "");
  EXPECT_EQ(last_request.headers["accept-encoding"], "identity");
}

TEST_F(Relay, ServesOnlyItsConfiguredConsumers) {
  start(1);
  http::Request capacity = request_for("m", "/v1/capacity?model=m");
  capacity.method = "GET";
  capacity.body.clear();
  EXPECT_EQ(fetch(url, capacity).body, R"({"usable":true})");
  answer("sk-1", 429);
  ask();
  EXPECT_EQ(fetch(url, capacity).body, R"({"usable":false})");

  EXPECT_EQ(fetch(url, request_for("m", "/steward/v1/responses")).status, 401);
  EXPECT_EQ(fetch(url, http::json_request("POST", "/steward/v1/responses", "{}")).status, 401);
  EXPECT_EQ(fetch(url, http::get_request("/v1/capacity")).status, 401);
  EXPECT_EQ(fetch(url, request_for("m", "/v1/files")).status, 404);
  EXPECT_EQ(fetch(url, http::get_request("/health")).status, 200);
}

TEST_F(Relay, SeesAQuotaErrorThroughCompressionAndPassesTheBytesOn) {
  start();
  const auto answer_deflated = [&](int status, std::string_view text) {
    http::Response response{.status = status, .body = deflated(text)};
    response.headers.add("Content-Encoding", "deflate");
    scripts["sk-1"] = [response](http::Exchange& exchange) { return respond(exchange, response); };
    return response.body;
  };
  const std::string sent = answer_deflated(200, std::string(1'000'000, '\n').append(quota_frame));
  EXPECT_EQ(ask().body, sent);
  EXPECT_FALSE(first_key_is_used());
  wait(1h);
  answer_deflated(429, R"({"error":{"code":"insufficient_quota"}})");
  ask();
  EXPECT_FALSE(first_key_is_used("another"));
}

TEST_F(Relay, LetsAnAnswerFinishAfterAStopAndTakesNothingNew) {
  start();
  http::Client client(host.clock, host.network, url);
  http::Call call = begin_slow_answer(client, 20s);
  stop.notify();
  EXPECT_EQ(ask().status, 0);
  while (!call.done()) finish(call.receive()).value();
  EXPECT_EQ(call.response().body, "late");
}

TEST_F(Relay, CutsAnAnswerThatOutlastsItsDrain) {
  start();
  http::Client client(host.clock, host.network, url);
  http::Call call = begin_slow_answer(client, 30s);
  stop.notify();
  EXPECT_FALSE(finish(call.receive()));
  EXPECT_EQ(recorder.now() / 1s, 25);
}

TEST_F(Relay, TurnsAwayIdleConnectionsBeforeAClient) {
  limits.connections = 2;
  start();
  const auto oldest = connect();
  const auto newer = connect();
  EXPECT_EQ(ask().body, "fine");
  EXPECT_THAT(next_bytes(*oldest), HasSubstr("has 2 connections already"));
  EXPECT_THAT(next_bytes(*newer), HasSubstr("did not come within 120 s"));
}

TEST_F(Relay, RefusesAtOnceWhenEveryConnectionIsBusy) {
  limits.connections = 1;
  start();
  http::Client client(host.clock, host.network, url);
  const http::Call call = begin_slow_answer(client, 1min);
  const http::Response refusal = ask();
  EXPECT_EQ(refusal.status, 503);
  EXPECT_EQ(refusal.headers["Retry-After"], "1");
  EXPECT_LT(recorder.now(), 1s);
}

TEST_F(Relay, AsksForABodyOnlyIfItWillTakeIt) {
  start();
  const auto first_answer = [&](const std::string& headers) {
    const auto stream = connect();
    const std::string head = "POST /v1/responses HTTP/1.1\r\nExpect: 100-continue\r\n" + headers + "\r\n\r\n";
    finish(stream->write(head)).value();
    return next_bytes(*stream);
  };
  const std::string token = "Authorization: Bearer token\r\n";
  EXPECT_THAT(first_answer(token + "Content-Length: 5"), testing::StartsWith("HTTP/1.1 100"));
  EXPECT_THAT(first_answer(token + "Content-Length: 67108865"), HasSubstr("over 67108864 bytes"));
  EXPECT_THAT(first_answer("Content-Length: 5"), testing::StartsWith("HTTP/1.1 401"));
}

TEST_F(Relay, ShowsWhichKeysRestAndWhy) {
  start();
  answer("sk-1", 403);
  ask();
  http::Request status = http::get_request("/v1/status");
  EXPECT_EQ(fetch(url, status).status, 401);
  status.headers.add("Authorization", "Bearer token");
  EXPECT_EQ(
      fetch(url, status).body,
      R"({"keys":[{"id":"1","rests":[{"model":"m","cause":"forbidden","seconds_left":30}]},{"id":"2","rests":[]}]})");
}

}  // namespace
}  // namespace recovery::relay
