#include "recovery/worker/worker.hpp"

#include "recovery/io/race.hpp"
#include "recovery/worker/antigravity_route.hpp"
#include "recovery/worker/api.hpp"
#include "recovery/worker/codex_route.hpp"

namespace recovery::worker {

Means all_means(const Services& services) {
  Means means{.ordinary_capacity = make_subscription_probe(services.codex),
              .steward_capacity = make_api_pool_probe(services.host, services.config.relay)};
  means.routes[ExecutorKind::antigravity] = make_antigravity_route(services.host.clock, services.antigravity);
  means.routes[ExecutorKind::codex] = make_codex_route(services.codex);
  return means;
}

io::Task<> run(io::Host host, store::Database& database, Config config, MeansFactory make_means) {
  Store store(database, config.policy);
  io::Signal changed(host.clock);
  const Context context{.host = host, .store = store, .changed = changed};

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

  const auto listener = host.network.listen(config.listen);
  host.log.write("the worker listens on " + io::Url{.address = listener->address()}.text());
  const io::http::Admission admission{.body_limit = std::uint64_t{1} << 20U};
  const io::http::Handler handler = [&](io::http::Exchange& exchange) { return api.handle(exchange); };
  co_await io::unless(scheduler.run(), io::http::serve(host.clock, *listener, admission, handler));
}

}  // namespace recovery::worker
