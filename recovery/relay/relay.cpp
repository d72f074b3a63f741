#include "recovery/relay/relay.hpp"

#include "recovery/io/http_server.hpp"
#include "recovery/io/json_writer.hpp"
#include "recovery/io/race.hpp"

namespace recovery::relay {
namespace {

namespace http = io::http;
namespace json = io::json;

http::Response refuse(int status, std::string_view code, std::string_view message) {
  return error_response(status, "invalid_request_error", code, message);
}

/// The length of the part of the path that names the steward.
std::size_t steward_prefix(const http::Request& request) {
  return request.path().starts_with("/steward/") ? std::string_view("/steward").size() : 0;
}

std::optional<http::Response> screen(const Config& config, const http::Request& request) {
  const io::Secret& token = steward_prefix(request) != 0 ? config.steward_token : config.worker_token;
  const std::string_view length = request.headers["Content-Length"];
  const bool has_body = !request.headers["Transfer-Encoding"].empty() || (!length.empty() && length != "0");
  if ((request.path() == "/health" && !has_body) || token.matches(request.bearer_token())) {
    return std::nullopt;
  }
  return refuse(401, "invalid_api_key", "This token is not the one for this path.");
}

std::string status_of(std::span<const Key> keys, const KeyPool& pool) {
  json::Items listed;
  for (const Key& key : keys) {
    json::Items rests;
    for (const KeyPool::Rest& rest : pool.rests_of(key)) {
      rests.add(json::Fields{{"model", rest.model},
                             {"cause", io::name_of(rest.cause)},
                             {"seconds_left", std::chrono::ceil<std::chrono::seconds>(rest.left).count()}});
    }
    listed.add(json::Fields{{"id", key.id.text()}, {"rests", rests}});
  }
  return json::Fields{{"keys", listed}}.bytes();
}

io::Task<> route(const Config& config, const Upstream& upstream, http::Exchange& exchange) {
  const http::Request& request = exchange.request();
  const std::size_t prefix = steward_prefix(request);
  const std::string_view path = request.path().substr(prefix);
  http::Response response;
  if (request.path() == "/health") {
    response = http::json_response(200, R"({"status":"ok"})");
  } else if (request.method == "POST" && (path == "/v1/responses" || path == "/v1/chat/completions")) {
    co_return co_await forward(upstream, exchange, request.target.substr(prefix));
  } else if (request.method == "GET" && path == "/v1/capacity") {
    const std::string model(io::Query(request.target).value_or("model", ""));
    const bool usable = upstream.pool.first_usable(model) != nullptr;
    response = http::json_response(200, usable ? R"({"usable":true})" : R"({"usable":false})");
  } else if (request.method == "GET" && path == "/v1/status") {
    response = http::json_response(200, status_of(config.keys, upstream.pool));
  } else if (path == "/v1/responses" && request.headers.lists("Upgrade", "websocket")) {
    // At this status Codex goes over to POST at once. At a 404 it tries six more times.
    response = refuse(426, "no_websocket", "The relay serves no WebSocket. Use POST.");
  } else {
    response = refuse(404, "unknown_url", "The relay does not serve this method and path.");
  }
  co_await exchange.respond(std::move(response));
}

}  // namespace

std::unique_ptr<BodyObserver> make_stream_observer() { return std::make_unique<StreamObserver>(); }

io::Task<> run(io::Host host, store::Database& database, Config config, io::Task<> stop,
               ObserverFactory make_observer) {
  KeyPool pool(host, database, config.keys);
  http::Client client(host.clock, host.network, config.upstream, host.log);
  const Upstream upstream{.host = host, .client = client, .pool = pool, .make_observer = make_observer};
  http::Server server(host.clock,
                      {.limits = config.limits,
                       .screen = [&](const http::Request& request) { return screen(config, request); }},
                      [&](http::Exchange& exchange) { return route(config, upstream, exchange); });
  auto listener = host.network.listen(config.listen);
  host.log.write("the relay listens on " + io::Url{.address = listener->address()}.text());
  co_await io::unless(std::move(stop), server.accept_from(*listener));

  listener.reset();
  host.log.write("the relay is stopping");
  const bool drained = co_await io::within(host.clock, config.limits.drain, server.drain());
  if (!drained) host.log.write("the answers that are still under way are cut");
}

}  // namespace recovery::relay
