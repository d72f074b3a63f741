#include "conformance/subjects/simulated.hpp"

#include "recovery/io/names.hpp"
#include "recovery/io/race.hpp"
#include "recovery/store/database.hpp"
#include "sim/machine.hpp"

namespace quotasim::subjects {
namespace {

using namespace std::chrono_literals;
using history::Party;
namespace store = recovery::store;

constexpr std::uint16_t relay_port = 8400;
constexpr std::uint16_t worker_port = 8401;

/// Makes each of the subject's transactions a point.
class PointGate final : public store::TransactionGate {
 public:
  explicit PointGate(Party party) : party_(party) {}

  void lead_to(fixtures::Points& points) { points_ = &points; }
  io::Task<> before(std::string_view transaction) override {
    return pass(fixtures::Side::before, transaction);
  }
  io::Task<> after(std::string_view transaction) override { return pass(fixtures::Side::after, transaction); }

 private:
  io::Task<> pass(fixtures::Side side, std::string_view transaction) {
    const bool passed = co_await points_->pass(party_, side, transaction);
    if (!passed) throw store::StoreError("disk I/O error");
  }

  Party party_;
  fixtures::Points* points_ = nullptr;
};

/// An empty store for one run. Making its tables and statements would take a third of that run's time, so
/// each thread keeps one of each kind.
class LentStore : io::Pinned {
 public:
  LentStore(Party user, store::TransactionGate* gate) : spare_(spares()[user]), database_(std::move(spare_)) {
    if (!database_) database_ = store::Database::in_memory();
    database_->set_gate(gate);
  }
  ~LentStore() {
    try {
      if (database_->wipe()) spare_ = std::move(database_);
    } catch (const store::StoreError&) {
      spare_.reset();
    }
  }

  store::Database& operator*() const { return *database_; }

 private:
  static std::map<Party, std::unique_ptr<store::Database>>& spares() {
    thread_local std::map<Party, std::unique_ptr<store::Database>> kept;
    return kept;
  }

  std::unique_ptr<store::Database>& spare_;
  std::unique_ptr<store::Database> database_;
};

void record_if_turn(fixtures::Recorder& recorder, std::string_view written) {
  if (!written.contains("/SendUserCascadeMessage ") && !written.contains(R"("method":"turn/start")")) return;
  auto request = history::Marker::of_request_in(written);
  if (!request) request = history::Marker::of_metadata_in(written);
  if (request) recorder.record(Party::worker, history::TurnSent{std::move(*request)});
}

class SimulatedDriver final : public runner::Driver {
 public:
  SimulatedDriver(Build build, scenario::Kind kind, std::uint64_t seed)
      : build_(build),
        party_(kind == scenario::Kind::relay ? Party::relay : Party::worker),
        world_(seed),
        gate_(party_),
        database_(party_, &gate_) {}

  io::Host host(Party party) override { return machine(party).host(); }

  void run(io::Task<> story) override {
    try {
      world_.run(std::move(story));
    } catch (const sim::Stuck& stuck) {
      throw runner::NoVerdict(std::string("the run never settled: ") + stuck.what());
    } catch (const store::StoreError& error) {
      throw runner::NoVerdict(std::string("it let an error of its store escape: ") + error.what());
    } catch (const std::logic_error& error) {
      throw runner::NoVerdict(std::string("it threw: ") + error.what());
    }
  }

  io::Url subject_url() override {
    return {.address = {.port = party_ == Party::relay ? relay_port : worker_port}};
  }

  std::optional<io::Url> start_pool(const io::Url& upstream) override {
    io::Url url{.address = {.port = relay_port}};
    pool_database_.emplace(Party::relay, nullptr);
    machine(Party::relay)
        .start(run_relay(build_, host(Party::relay), **pool_database_, url.address, upstream));
    return url;
  }

  io::Task<> start(const runner::Surroundings& surroundings) override {
    gate_.lead_to(surroundings.points);
    sim::Machine& subject = machine(party_);
    const io::Address address = subject_url().address;
    if (party_ == Party::relay) {
      subject.start(run_relay(build_, subject.host(), *database_, address, surroundings.upstream));
    } else {
      world_.install("codex", [&](io::Stream& pipes) { return surroundings.codex(pipes); });
      subject.watch_writes([&](std::string_view bytes) { record_if_turn(surroundings.recorder, bytes); });
      subject.start(run_worker(build_, subject.host(), *database_, address, surroundings));
    }
    co_await advance(1ms);
  }

  void crash() override { machine(party_).crash(); }
  void set_clock_by(io::Duration step) override {
    for (const Party party : {party_, Party::antigravity, Party::codex}) machine(party).set_clock_by(step);
  }

  io::Task<> advance(io::Duration duration) override { co_await host(Party::runner).clock.sleep(duration); }

  io::Task<> idle() override { return io::forever(); }

  io::Task<std::vector<history::Residue>> residue() override {
    std::vector<history::Residue> found{{.name = "its log", .bytes = machine(party_).log()},
                                        {.name = "its store", .bytes = (*database_).image()}};
    co_return found;
  }

  void shut_down() override {
    for (auto& [party, machine] : machines_) machine.shut_down();
  }

 private:
  sim::Machine& machine(Party party) {
    return machines_.try_emplace(party, world_, io::name_of(party)).first->second;
  }

  Build build_;
  Party party_;
  sim::World world_;
  PointGate gate_;
  LentStore database_;
  std::optional<LentStore> pool_database_;
  std::map<Party, sim::Machine> machines_;
};

}  // namespace

std::unique_ptr<runner::Driver> make_simulated_driver(Build build, scenario::Kind kind, std::uint64_t seed) {
  return std::make_unique<SimulatedDriver>(build, kind, seed);
}

}  // namespace quotasim::subjects
