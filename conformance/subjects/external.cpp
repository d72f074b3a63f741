#include "conformance/subjects/external.hpp"

#include "conformance/subjects/codex_bridge.hpp"
#include "conformance/subjects/library.hpp"
#include "conformance/subjects/pacer.hpp"
#include "recovery/store/database.hpp"

namespace quotasim::subjects {
namespace {

using io::Task;

class ExternalDriver final : public runner::Driver {
 public:
  ExternalDriver(std::shared_ptr<Instance> instance, Afterwards afterwards)
      : instance_(std::move(instance)), afterwards_(afterwards) {
    instance_->forget_output();
  }

  io::Host host(history::Party party) override {
    io::Network& network = party == history::Party::upstream ? instance_->upstream_network() : host_.network;
    return {host_.clock, network, host_.processes, host_.random, io::no_log()};
  }
  void run(Task<> story) override { instance_->machine().run(std::move(story)); }
  io::Url subject_url() override { return instance_->url(); }

  std::optional<io::http::Headers> subject_headers() override { return instance_->headers(); }

  std::optional<io::Url> start_pool(const io::Url& upstream) override {
    io::Url url{.address = {.port = instance_->pool_port()}};
    pool_database_ = recovery::store::Database::in_memory();
    tasks_.spawn(run_relay(Build::head, host(history::Party::pool), *pool_database_, url.address, upstream));
    return url;
  }

  Task<> start(const runner::Surroundings& around) override {
    if (!pacer_) pacer_.emplace(*instance_, around);
    if (!instance_->is_furnished()) instance_->furnish(variables_of(around));
    if (!instance_->is_ready()) co_await instance_->start();
  }

  void crash() override { instance_->kill(); }

  void set_clock_by(io::Duration /*step*/) override {
    throw runner::Unsupported("only the simulator can set a wall clock alone");
  }

  Task<> advance(io::Duration duration) override {
    return pacer_.value().advance_to(host_.clock.now() + duration);
  }
  Task<> idle() override { return pacer_.value().advance_to(io::never); }

  Task<std::vector<history::Residue>> residue() override {
    is_reusable_ = afterwards_ == Afterwards::lives_on;
    if (!is_reusable_) co_await instance_->stop_politely();
    co_return instance_->residue();
  }

  void shut_down() override {
    if (!is_reusable_) crash();
    tasks_.cancel();
  }

  std::string output() override { return instance_->output(); }

 private:
  Variables variables_of(const runner::Surroundings& around) {
    if (instance_->program().kind == scenario::Kind::relay) return {};
    return {{"lark", around.lark.text()},
            {"antigravity", around.antigravity.text()},
            {"relay", around.pool.text()},
            {"codex", offer_codex(host_, around, instance_->scratch(), tasks_)}};
  }

  std::shared_ptr<Instance> instance_;
  Afterwards afterwards_;
  /// Only one whose story came to its end.
  bool is_reusable_ = false;
  io::Host host_ = instance_->machine().host();
  std::optional<Pacer> pacer_;
  std::unique_ptr<recovery::store::Database> pool_database_;
  io::TaskGroup tasks_{host_.clock};
};

}  // namespace

std::unique_ptr<runner::Driver> make_external_driver(std::shared_ptr<Instance> instance,
                                                     Afterwards afterwards) {
  return std::make_unique<ExternalDriver>(std::move(instance), afterwards);
}

}  // namespace quotasim::subjects
