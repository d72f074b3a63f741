// Runs the relay in the simulator, against an upstream of its own whose first key is out of quota.
#include <print>

#include "recovery/io/http_server.hpp"
#include "recovery/io/race.hpp"
#include "recovery/relay/relay.hpp"
#include "sim/machine.hpp"

namespace {

using namespace std::chrono_literals;
namespace io = recovery::io;
namespace relay = recovery::relay;

io::Task<> answer(io::http::Exchange& exchange) {
  const std::string key(exchange.request().bearer_token());
  co_await exchange.respond(
      {.status = key == "spent" ? 429 : 200, .body = "answered with the " + key + " key"});
}

io::Task<> ask(io::Host host, io::Url url) {
  io::http::Request request = io::http::json_request("POST", "/v1/responses", "{}");
  request.headers.add("Authorization", "Bearer token");
  io::http::Client client(host.clock, host.network, std::move(url));
  std::println("{}", (co_await client.fetch(request, 1min)).value().body);
}

}  // namespace

int main() try {
  quotasim::sim::World world(/*seed=*/1);
  const auto store = recovery::store::Database::in_memory();
  quotasim::sim::Machine machine(world, "everything");
  const io::Host host = machine.host();
  const auto upstream = host.network.listen({});
  const relay::Config config{
      .listen = {.port = 8400},
      .upstream = {.address = upstream->address()},
      .keys = {{relay::KeyId("main"), io::Secret("spent")}, {relay::KeyId("spare"), io::Secret("spare")}},
      .worker_token = io::Secret("token")};
  machine.start(io::http::serve(host.clock, *upstream, {}, answer));
  machine.start(relay::run(host, *store, config, io::forever()));
  world.run(ask(host, {.address = config.listen}));
  machine.shut_down();
} catch (...) {
  return 1;
}
