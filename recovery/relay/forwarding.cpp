#include "recovery/relay/forwarding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "recovery/io/peer_clock.hpp"
#include "recovery/io/race.hpp"
#include "recovery/relay/inflation.hpp"

namespace recovery::relay {
namespace {

using namespace std::chrono_literals;
namespace http = io::http;

constexpr std::size_t keys_per_request_limit = 10;
/// An answer that is not streamed sends nothing until the model is done.
constexpr io::Duration head_wait_limit = 600s;
constexpr io::Duration stream_silence_limit = 300s;
constexpr io::Duration refusal_body_wait_limit = 5s;
constexpr std::size_t kept_request_limit = 16384;
constexpr std::size_t refusal_body_limit = std::size_t{1} << 20U;

/// These describe one connection or carry a consumer's credentials, so they stop at the relay.
constexpr auto private_headers =
    std::to_array<std::string_view>({"Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authorization",
                                     "Proxy-Authenticate", "TE", "Trailer", "Transfer-Encoding", "Upgrade",
                                     "Content-Length", "Expect", "Authorization", "Api-Key", "X-Api-Key"});

http::Headers passed_on(const http::Headers& headers) {
  const bool names_more = !headers["Connection"].empty();
  http::Headers kept;
  for (const http::Header& header : headers) {
    if (std::ranges::none_of(private_headers, [&](std::string_view name) { return header.is(name); }) &&
        !(names_more && headers.lists("Connection", header.name)) && header.well_formed()) {
      kept.add(header.name, header.value);
    }
  }
  return kept;
}

io::Task<> read_refusal_body(http::Call& call) {
  io::Result<> progress;
  while (progress && !call.done() && call.response().body.size() < refusal_body_limit) {
    progress = co_await call.receive();
  }
}

class Forwarding {
 public:
  Forwarding(const Upstream& upstream, http::Exchange& exchange, std::string target)
      : upstream_(upstream),
        clock_(upstream.host.clock),
        exchange_(exchange),
        request_{.method = "POST",
                 .target = std::move(target),
                 .headers = passed_on(exchange.request().headers),
                 .body = std::move(exchange.request().body)} {
    // A compressor holds events back, and the observer would have to undo its work.
    request_.headers.set("Accept-Encoding", "identity");
  }

  io::Task<> run() {
    KeyPool& pool = upstream_.pool;
    std::vector<const Key*> tried;
    while (tried.size() < keys_per_request_limit) {
      const Key* key = pool.first_usable(pool.tells_models_apart() ? model() : "", tried);
      if (key == nullptr) break;
      if (!tried.empty()) {
        upstream_.host.log.write(fmt::format("a refused request moves to key {}", key->id.text()));
      }
      tried.push_back(key);
      const std::optional<Refusal> refusal = co_await attempt(*key);
      if (!refusal) co_return;
      if (refusal->cause == Cause::quota) out_of_quota_.push_back(key);
      co_await pool.cool_down(*key, model(), *refusal);
      heeding_refusal_ = false;
      if (client_left_) co_return;
    }
    co_await exchange_.respond(no_key_left());
  }

  io::Task<> until_pointless() {
    co_await exchange_.until_client_leaves();
    client_left_ = true;
    // A key must get its rest whether or not anyone still waits for this answer.
    if (heeding_refusal_) co_await io::forever();
  }

 private:
  /// Answers the client, unless upstream refuses the key.
  io::Task<std::optional<Refusal>> attempt(const Key& key) {
    io::Result<http::Call> call = co_await upstream_.client.open();
    if (!call) {
      upstream_.host.log.write("a request gets 502: upstream cannot be reached");
      co_await exchange_.respond(
          error_response(502, "server_error", "upstream_unreachable", "The relay could not reach upstream."));
      co_return std::nullopt;
    }
    request_.headers.set("Authorization", "Bearer " + key.secret.reveal());
    const auto answered = co_await io::within(clock_, head_wait_limit, call->send(request_));
    upstream_clock_.hear(call->response());
    if (!answered || !*answered) {
      upstream_.host.log.write(fmt::format("upstream gave no answer for key {}", key.id.text()));
      co_await exchange_.respond(no_answer());
    } else if (refuses_key(call->response().status)) {
      heeding_refusal_ = true;
      co_await io::within(clock_, refusal_body_wait_limit, read_refusal_body(*call));
      http::Response& refusal = call->response();
      if (is_compressed(refusal)) refusal.body = inflate_start(refusal.body, refusal_body_limit);
      co_return read_refusal(refusal, upstream_clock_.wall());
    } else {
      co_await pass_on(*call, key);
    }
    co_return std::nullopt;
  }

  io::Task<> pass_on(http::Call& call, const Key& key) {
    http::Response& response = call.response();
    std::unique_ptr<BodyObserver> observer = response.succeeded() ? upstream_.make_observer() : nullptr;
    if (observer && is_compressed(response)) observer = behind_inflation(std::move(observer));

    // No other key will be tried, and a long history must not stay in memory for the whole answer.
    if (request_.body.capacity() > kept_request_limit) {
      model();
      io::release(request_.body);
    }
    exchange_.begin(response.status, passed_on(response.headers), call.content_length());
    while (true) {
      // Before the write: a client that sees the error may send its next request at once.
      if (const auto refusal = observe(observer, response.body, upstream_clock_.wall())) {
        co_await upstream_.pool.cool_down(key, model(), *refusal);
      }
      exchange_.append(response.body);
      io::release(response.body);
      if (call.done()) exchange_.finish();
      const io::Result<> written = co_await exchange_.flush();
      if (!written || call.done()) co_return;

      const auto received = co_await io::within(clock_, stream_silence_limit, call.receive());
      if (!received || !*received) {
        // Returning unfinished cuts the client's connection too.
        upstream_.host.log.write(fmt::format("upstream broke off an answer for key {}", key.id.text()));
        co_return;
      }
    }
  }

  std::optional<Refusal> observe(std::unique_ptr<BodyObserver>& observer, std::string_view bytes,
                                 io::WallTime now) const try {
    return observer ? observer->observe(bytes, now) : std::nullopt;
  } catch (const std::exception& error) {
    upstream_.host.log.write(std::string("an answer goes on unobserved: ") + error.what());
    observer.reset();
    return std::nullopt;
  }

  /// Read only when needed: a short and healthy request is never parsed.
  const std::string& model() {
    if (!model_) {
      static constexpr std::array<std::string_view, 1> path{"model"};
      JsonPicker picker(path);
      picker.feed(request_.body);
      model_ = picker["model"];
    }
    return *model_;
  }

  static http::Response no_answer() {
    http::Response response = error_response(502, "server_error", "upstream_no_answer",
                                             "Upstream did not answer. It may have run the request.");
    response.headers.add("x-should-retry", "false");
    return response;
  }

  http::Response no_key_left() {
    const KeyPool::Shortage shortage = upstream_.pool.shortage(model(), out_of_quota_);
    http::Response response =
        shortage.all_out_of_quota
            ? error_response(429, "insufficient_quota", "insufficient_quota", "Every key is out of quota.")
            : error_response(429, "rate_limit_error", "rate_limit_exceeded", "No key is usable now.");
    const auto seconds = std::max(std::chrono::ceil<std::chrono::seconds>(shortage.wait), 1s);
    response.headers.add("Retry-After", std::to_string(seconds.count()));
    upstream_.host.log.write(fmt::format("a request gets 429: no key is usable for {} s", seconds.count()));
    return response;
  }

  const Upstream& upstream_;
  io::Clock& clock_;
  http::PeerClock upstream_clock_{clock_};
  http::Exchange& exchange_;
  http::Request request_;
  std::optional<std::string> model_;
  std::vector<const Key*> out_of_quota_;
  bool heeding_refusal_ = false;
  bool client_left_ = false;
};

}  // namespace

io::Task<> forward(const Upstream& upstream, http::Exchange& exchange, std::string target) {
  Forwarding forwarding(upstream, exchange, std::move(target));
  co_await io::unless(forwarding.until_pointless(), forwarding.run());
}

// Every argument is one of our own literals, so none needs escaping.
http::Response error_response(int status, std::string_view type, std::string_view code,
                              std::string_view message) {
  return http::json_response(
      status, fmt::format(R"({{"error":{{"message":"{}","type":"{}","param":null,"code":"{}"}}}})", message,
                          type, code));
}

}  // namespace recovery::relay
