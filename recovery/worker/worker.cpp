#include "recovery/worker/worker.hpp"

#include "recovery/io/http_server.hpp"
#include "recovery/io/race.hpp"
#include "recovery/worker/antigravity_route.hpp"
#include "recovery/worker/api.hpp"
#include "recovery/worker/codex_route.hpp"

namespace recovery::worker {

namespace {

constexpr io::Duration last_answers_limit = std::chrono::seconds(1);

io::Task<> until_out_of_time(const Context& context, Scheduler& scheduler, io::Task<> stop,
                             io::Duration drain) {
  co_await stop;
  context.log("the worker is stopping");
  scheduler.wind_down();
  co_await context.host.clock.sleep(drain);
  context.log("what still runs is left for the next start");
}

}  // namespace

Means all_means(const Services& services) {
  Means means{.ordinary_capacity = make_subscription_probe(services.codex),
              .steward_capacity = make_api_pool_probe(services.host, services.config.relay)};
  means.routes[ExecutorKind::antigravity] = make_antigravity_route(services.host.clock, services.antigravity);
  means.routes[ExecutorKind::codex] = make_codex_route(services.codex);
  return means;
}

io::Task<> run(io::Host host, store::Database& database, Config config, io::Task<> stop,
               MeansFactory make_means) {
  Store store(database, config.policy);
  io::Signal changed(host.clock);
  io::Signal withdrawn(host.clock);
  const Context context{.host = host, .store = store, .changed = changed, .withdrawn = withdrawn};

  clients::lark::Client lark(host, config.lark);
  clients::antigravity::Client antigravity(host, config.antigravity);
  clients::codex::Client codex(host, config.codex);
  const auto antigravity_executor = make_antigravity_executor(host.clock, antigravity);
  const auto codex_executor = make_codex_executor(host, codex);

  Planner planner(context, lark,
                  make_means({.host = host, .config = config, .antigravity = antigravity, .codex = codex}));
  Queue queue(context, planner, *antigravity_executor, *codex_executor);
  Scheduler scheduler(context, queue, planner, lark);
  Api api(context, config, scheduler);

  io::http::Server server(
      host.clock,
      {.limits = config.limits, .screen = [&](const io::http::Request& head) { return api.screen(head); }},
      [&](io::http::Exchange& exchange) { return api.handle(exchange); });
  auto listener = host.network.listen(config.listen);
  host.log.write("the worker listens on " + io::Url{.address = listener->address()}.text());
  // It listens while its last turns run, so that a /stop can still reach them.
  co_await io::unless(until_out_of_time(context, scheduler, std::move(stop), config.limits.drain),
                      io::unless(server.accept_from(*listener), scheduler.run()));

  listener.reset();
  scheduler.cancel_jobs();
  co_await io::within(host.clock, last_answers_limit, server.drain());
  co_await codex.close();
}

}  // namespace recovery::worker
