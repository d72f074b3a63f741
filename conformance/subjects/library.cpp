#include "conformance/subjects/library.hpp"

#include "fixtures/made_up.hpp"
#include "recovery/io/race.hpp"
#include "recovery/relay/relay.hpp"
#include "recovery/worker/worker.hpp"

namespace quotasim::subjects {
namespace {

namespace made_up = fixtures::made_up;
namespace relay = recovery::relay;
namespace worker = recovery::worker;

class BlindObserver final : public relay::BodyObserver {
 public:
  std::optional<relay::Refusal> observe(std::string_view /*bytes*/, io::WallTime /*now*/) override {
    return std::nullopt;
  }
};

std::unique_ptr<relay::BodyObserver> make_blind_observer() { return std::make_unique<BlindObserver>(); }

worker::Means baseline_means(const worker::Services& services) {
  worker::Means means = worker::all_means(services);
  means.routes.erase(worker::ExecutorKind::antigravity);
  means.steward_capacity = worker::make_subscription_probe(services.codex);
  return means;
}

}  // namespace

io::Task<> run_relay(Build build, io::Host host, recovery::store::Database& database,
                     const io::Address& listen, const io::Url& upstream) {
  relay::Config config{.listen = listen,
                       .upstream = upstream,
                       .keys = {{.id = relay::KeyId("main"), .secret = io::Secret(made_up::keys[0])},
                                {.id = relay::KeyId("spare"), .secret = io::Secret(made_up::keys[1])}},
                       .worker_token = io::Secret(made_up::worker_token),
                       .steward_token = io::Secret(made_up::steward_token)};
  return relay::run(host, database, std::move(config), io::forever(),
                    build == Build::head ? relay::make_stream_observer : make_blind_observer);
}

io::Task<> run_worker(Build build, io::Host host, recovery::store::Database& database,
                      const io::Address& listen, const runner::Surroundings& surroundings) {
  worker::Config config{
      .listen = listen,
      .app_token = io::Secret(made_up::worker_token),
      .lark = {.url = surroundings.lark,
               .app_id = recovery::clients::lark::SenderId(made_up::lark_app_id),
               .app_secret = io::Secret(made_up::lark_app_secret),
               .verification_token = io::Secret(made_up::lark_verification_token)},
      .antigravity = {.endpoint = {surroundings.antigravity, io::Secret(made_up::antigravity_token)},
                      .model = std::string(made_up::antigravity_model),
                      .model_enum = std::string(made_up::antigravity_model_enum),
                      .workspace = "/workspace"},
      .codex = {.command = {.arguments = {"codex"}},
                .workspace = "/workspace",
                .pool_provider = std::string(made_up::pool_provider)},
      .relay = worker::RelayConfig{.url = surroundings.pool,
                                   .token = io::Secret(made_up::steward_token),
                                   .model = std::string(made_up::model)}};
  return worker::run(host, database, std::move(config), io::forever(),
                     build == Build::head ? worker::all_means : baseline_means);
}

}  // namespace quotasim::subjects
