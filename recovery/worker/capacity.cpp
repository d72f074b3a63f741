#include "recovery/worker/capacity.hpp"

#include "recovery/io/http_client.hpp"
#include "recovery/io/json.hpp"

namespace recovery::worker {
namespace {

/// Past the caller's own bound, so that a slow answer is reported as stale and not as a no.
constexpr io::Duration call_limit = 2 * observation_lifetime;

class SubscriptionProbe final : public CapacityProbe {
 public:
  explicit SubscriptionProbe(clients::codex::Client& codex) : codex_(codex) {}

  io::Task<bool> available() override {
    const auto server = codex_.server();
    if (!server) co_return false;
    const auto answer = co_await server->subscription_has_capacity(call_limit);
    co_return answer.value_or(false);
  }

 private:
  clients::codex::Client& codex_;
};

class ApiPoolProbe final : public CapacityProbe {
 public:
  ApiPoolProbe(io::Host host, std::optional<RelayConfig> relay)
      : relay_(std::move(relay)),
        http_(host.clock, host.network, relay_ ? relay_->url : io::Url(), host.log) {}

  io::Task<bool> available() override {
    if (!relay_) co_return false;
    io::http::Request request = io::http::get_request("/capacity?model=" + io::url_escape(relay_->model));
    request.headers.add("Authorization", "Bearer " + relay_->token.reveal());
    const auto response = co_await http_.fetch(std::move(request), call_limit);
    if (!response || !response->succeeded()) co_return false;
    co_return io::json::Document(response->body)["usable"].boolean().value_or(false);
  }

 private:
  std::optional<RelayConfig> relay_;
  io::http::Client http_;
};

}  // namespace

std::unique_ptr<CapacityProbe> make_subscription_probe(clients::codex::Client& codex) {
  return std::make_unique<SubscriptionProbe>(codex);
}

std::unique_ptr<CapacityProbe> make_api_pool_probe(io::Host host, std::optional<RelayConfig> relay) {
  return std::make_unique<ApiPoolProbe>(host, std::move(relay));
}

}  // namespace recovery::worker
