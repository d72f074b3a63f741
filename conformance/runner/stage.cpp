#include "conformance/runner/stage.hpp"

#include "fixtures/made_up.hpp"

namespace quotasim::runner {
namespace {

using history::Party;
using scenario::Kind;
namespace made_up = fixtures::made_up;

io::http::Headers library_headers() {
  io::http::Headers headers;
  headers.add("Authorization", "Bearer " + std::string(made_up::worker_token));
  return headers;
}

io::http::Headers headers_for(Driver& driver) { return driver.subject_headers().value_or(library_headers()); }

io::Url below(io::Url url, std::string_view path) {
  url.prefix += path;
  return url;
}

}  // namespace

Stage::Stage(Driver& driver, const Traits& traits, const scenario::Scenario& scenario,
             fixtures::Recorder& recorder, fixtures::Points& points)
    : driver_(driver),
      recorder_(recorder),
      points_(points),
      upstream_(setting_of(Party::upstream), traits.keys),
      relay_(scenario.kind == Kind::relay ? driver.subject_url() : driver.start_pool(upstream_.url())),
      client_(setting_of(Party::client), relay_.value_or(upstream_.url()),
              scenario.kind == Kind::relay ? headers_for(driver) : library_headers(), scenario.api) {
  if (scenario.kind == Kind::relay) return;
  const io::Url worker = driver.subject_url();
  // NOLINTNEXTLINE(modernize-make-unique): the fakes cannot move, so they are built in place
  office_.reset(new Office{
      .antigravity = fixtures::FakeAntigravity(setting_of(Party::antigravity)),
      .codex = fixtures::FakeCodex(setting_of(Party::codex), codex_options()),
      .lark =
          fixtures::FakeLark(setting_of(Party::lark), below(worker, traits.webhook), traits.has_encrypt_key),
      .pool = fixtures::CapacityWindow(setting_of(Party::pool), relay_.value_or(io::Url())),
      .app = fixtures::AppClient(setting_of(Party::owner), worker, headers_for(driver))});
}

fixtures::FakeCodex::Options Stage::codex_options() const {
  if (!relay_) return {.provider = below(upstream_.url(), "/v1"), .api_key = std::string(made_up::keys[0])};
  return {.provider = below(*relay_, "/steward/v1"), .api_key = std::string(made_up::steward_token)};
}

fixtures::Setting Stage::setting_of(Party party) {
  return {.party = party, .host = driver_.host(party), .recorder = recorder_, .points = points_};
}

Surroundings Stage::surroundings(std::function<bool()> stalling) {
  Surroundings around{
      .recorder = recorder_, .points = points_, .stalling = std::move(stalling), .upstream = upstream_.url()};
  if (!office_) return around;
  around.lark = office_->lark.api().url();
  around.antigravity = office_->antigravity.url();
  around.pool = below(office_->pool.url(), "/steward/v1");
  around.codex = [this](io::Stream& pipes) { return office_->codex.run_process(pipes); };
  return around;
}

}  // namespace quotasim::runner
