#include "recovery/relay/relay.hpp"

namespace recovery::relay {
namespace {

namespace http = io::http;

constexpr std::uint64_t request_body_limit = std::uint64_t{64} << 20U;

http::Response refuse(int status, std::string_view code, std::string_view message) {
  return error_response(status, "invalid_request_error", code, message);
}

io::Task<> route(const Config& config, const Upstream& upstream, http::Exchange& exchange) {
  const http::Request& request = exchange.request();
  std::string_view path = request.path();
  constexpr std::string_view steward_prefix = "/steward";
  const std::size_t prefix = path.starts_with("/steward/") ? steward_prefix.size() : 0;
  const io::Secret& token = prefix != 0 ? config.steward_token : config.worker_token;
  path.remove_prefix(prefix);

  http::Response response;
  if (request.path() == "/health") {
    response = http::json_response(200, R"({"status":"ok"})");
  } else if (!token.matches(request.bearer_token())) {
    response = refuse(401, "invalid_api_key", "This token is not the one for this path.");
  } else if (request.method == "POST" && (path == "/v1/responses" || path == "/v1/chat/completions")) {
    co_return co_await forward(upstream, exchange, request.target.substr(prefix));
  } else if (request.method == "GET" && path == "/v1/capacity") {
    const std::string model = io::query_value(request.target, "model").value_or("");
    const bool usable = upstream.pool.first_usable(model) != nullptr;
    response = http::json_response(200, usable ? R"({"usable":true})" : R"({"usable":false})");
  } else {
    response = refuse(404, "unknown_url", "The relay does not serve this method and path.");
  }
  co_await exchange.respond(std::move(response));
}

}  // namespace

std::unique_ptr<BodyObserver> make_stream_observer() { return std::make_unique<StreamObserver>(); }

io::Task<> run(io::Host host, store::Database& database, Config config, ObserverFactory make_observer) {
  KeyPool pool(host, database, config.keys);
  http::Client client(host.clock, host.network, config.upstream);
  const Upstream upstream{.host = host, .client = client, .pool = pool, .make_observer = make_observer};
  const auto listener = host.network.listen(config.listen);
  host.log.write("the relay listens on " + io::Url{.address = listener->address()}.text());
  const http::Handler handler = [&](http::Exchange& exchange) { return route(config, upstream, exchange); };
  co_await http::serve(host.clock, *listener, request_body_limit, handler);
}

}  // namespace recovery::relay
