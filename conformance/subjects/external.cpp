#include "conformance/subjects/external.hpp"

#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "conformance/subjects/child.hpp"
#include "conformance/subjects/codex_bridge.hpp"
#include "conformance/subjects/fake_time.hpp"
#include "conformance/subjects/library.hpp"
#include "conformance/subjects/scratch.hpp"
#include "recovery/io/http_client.hpp"
#include "recovery/io/json.hpp"

#include "recovery/io/real/machine.hpp"
#include "recovery/io/task_group.hpp"
#include "recovery/store/database.hpp"

namespace quotasim::subjects {
namespace {

using namespace std::chrono_literals;
using io::Task;
namespace fs = std::filesystem;
namespace http = io::http;

constexpr io::Duration start_limit = 60s;
/// A shorter wait is taken in real time.
constexpr io::Duration shortest_jump = 1s;
/// A shorter silence of upstream's is sat out, so that programs whose clocks cannot move are judged by it
/// too.
constexpr io::Duration shortest_skipped_silence = 10s;
/// A worker acts on its own timers, and must get to do so in their order. A relay only waits for requests.
constexpr io::Duration longest_worker_hop = 10s;
constexpr io::Duration longest_relay_hop = 10min;
constexpr io::Duration quiet_spell = 100ms;
constexpr io::Duration settle_limit = 10s;

bool needs_movable_clock(const scenario::Scenario& scenario) {
  const auto is_long_silence = [](const scenario::NextAnswer& answer) {
    return is_silence(answer.script.fault) &&
           answer.script.pause.value_or(shortest_skipped_silence) >= shortest_skipped_silence;
  };
  return scenario.kind == scenario::Kind::worker || scenario.any<scenario::NextAnswer>(is_long_silence) ||
         scenario.any<scenario::Exhaust>([](const auto& exhaust) { return exhaust.fault.stays_open; }) ||
         scenario.any<scenario::Wait>([](const auto& wait) { return wait.duration >= shortest_jump; }) ||
         scenario.any<scenario::Crash>([](const auto& crash) { return crash.down_for >= shortest_jump; });
}

class ExternalDriver final : public runner::Driver {
 public:
  ExternalDriver(const Program& program, bool moves_clock) : program_(program), tasks_(clock_) {
    if (moves_clock) fake_time_.emplace(scratch_.path() / "clock-offset");
    // Held until the subject starts, so that none of the fakes takes one.
    for (const char* name : {"port", "port2", "port3"}) {
      reserved_ports_.push_back(host_.network.listen({}));
      variables_[name] = std::to_string(reserved_ports_.back()->address().port);
    }
    url_.address = reserved_ports_.front()->address();
  }

  io::Host host(history::Party /*party*/) override { return host_; }
  void run(Task<> story) override { run_unless_interrupted(machine_, std::move(story)); }
  io::Url subject_url() override { return url_; }

  std::optional<io::Url> start_pool(const io::Url& upstream) override {
    const io::Url url{.address = host_.network.listen({})->address()};
    pool_database_ = recovery::store::Database::in_memory();
    const io::Host quiet{host_.clock, host_.network, host_.processes, host_.random, io::no_log()};
    // Started at once, so that it has the port before a fake can.
    pool_ = run_relay(Build::head, quiet, *pool_database_, url.address, upstream);
    pool_.start();
    if (pool_.done()) pool_.result();
    return url;
  }

  Task<> start(const runner::Surroundings& surroundings) override {
    if (std::exchange(surroundings_, &surroundings) == nullptr) furnish();
    child_ = std::make_unique<Child>(host_, command(), program_.folder, output_);
    // One that was not told its port can never be ready, and only gets the time to say something.
    const io::Duration limit = program_.variables_used.contains("port") ? start_limit : 2s;
    const io::Instant deadline = real_now() + limit;
    while (true) {
      const auto answer = co_await ask(program_.ready_path);
      if (answer && (program_.ready_path.empty() || answer->succeeded())) break;
      if (const auto code = child_->exit_code()) {
        throw runner::SubjectUnusable(
            fmt::format("it exited with code {} before it was ready{}", *code, child_->last_words()));
      }
      if (real_now() > deadline) {
        throw runner::SubjectUnusable("it was not ready after " + history::describe(limit) +
                                      child_->last_words());
      }
      co_await clock_.sleep(5ms);
    }
    ready_ = true;
  }

  void crash() override {
    ready_ = false;
    if (!child_) return;
    child_->catch_up();
    const io::ProcessId id = child_->id();
    child_.reset();
    if (fake_time_) FakeTime::clean_up_after(id);
  }

  void set_clock_by(io::Duration /*step*/) override {
    throw runner::Unsupported("only the simulator can set a wall clock alone");
  }

  Task<> advance(io::Duration duration) override {
    const io::Instant end = clock_.now() + duration;
    const io::Duration longest_hop =
        program_.kind == scenario::Kind::worker ? longest_worker_hop : longest_relay_hop;
    while (fake_time_ && end - clock_.now() >= shortest_jump) {
      co_await settle();
      // No further than the fakes' next timer, so that what they do stays in order too.
      const io::Instant landing =
          std::min({end, child_ ? clock_.now() + longest_hop : end, clock_.alarms().next_due()});
      co_await jump(landing - clock_.now());
    }
    co_await clock_.sleep(end - clock_.now());
    co_await settle();
  }

  Task<std::vector<history::Residue>> residue() override {
    if (child_) co_await child_->stop_politely();
    crash();
    std::vector<history::Residue> found{{.name = "its output", .bytes = output_}};
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(work())) {
      const std::string name = entry.path().lexically_relative(work());
      if (!entry.is_regular_file() || entry.is_symlink() || program_.files.contains(name)) continue;
      std::ostringstream bytes;
      bytes << std::ifstream(entry.path(), std::ios::binary).rdbuf();
      found.push_back({.name = "its file " + name, .bytes = std::move(bytes).str()});
    }
    co_return found;
  }

  void shut_down() override {
    crash();
    tasks_.cancel();
    pool_ = {};
  }

 private:
  fs::path work() const { return scratch_.path() / "work"; }

  io::Instant real_now() const { return clock_.now() - jumped_; }

  void furnish() {
    const runner::Surroundings& around = *surroundings_;
    variables_["work"] = work();
    variables_["bin"] = fs::read_symlink("/proc/self/exe").parent_path();
    variables_["upstream"] = around.upstream.text();
    if (program_.kind == scenario::Kind::worker) {
      variables_["lark"] = around.lark.text();
      variables_["antigravity"] = around.antigravity.text();
      variables_["relay"] = around.pool.text();
      variables_["codex"] = offer_codex(host_, around, scratch_.path(), tasks_);
    }
    fs::create_directory(work());
    for (const auto& [name, text] : program_.files) write_file(work() / name, expand(text, variables_));

    reserved_ports_.clear();
  }

  io::Command command() const {
    io::Command command;
    for (const std::string& word : program_.start) command.arguments.push_back(expand(word, variables_));
    if (fake_time_) command.environment = fake_time_->environment();
    // Python does not flush its output when a signal ends it, and a leak would go unseen.
    command.environment["PYTHONUNBUFFERED"] = "1";
    for (const auto& [name, value] : program_.environment) {
      command.environment[name] = expand(value, variables_);
    }
    return command;
  }

  /// On a connection of its own, since a kept one may be closed under us by a jump.
  Task<io::Result<http::Response>> ask(const std::string& path) {
    http::Request request = http::get_request(path.empty() ? "/" : path);
    request.headers = program_.traits.headers;
    http::Client client(clock_, host_.network, url_);
    co_return co_await client.fetch(std::move(request), start_limit);
  }

  Task<> jump(io::Duration distance) {
    if (distance <= 0s) co_return co_await clock_.yield();
    distance = std::chrono::ceil<std::chrono::milliseconds>(distance);
    jumped_ += distance;
    fake_time_->set_ahead(jumped_);
    machine_.jump(distance);
    if (!ready_) co_return;
    // This wakes its event loop, and the answer's date shows whether its clock really moved.
    const io::WallTime asked_at = clock_.wall();
    const auto answer = co_await ask(program_.ready_path);
    if (!answer) co_return;
    const auto date = io::parse_http_date(answer->headers["Date"]);
    if (!date) {
      throw runner::Unsupported("its answers have no Date header, so its clock cannot be shown to move");
    }
    if (*date < asked_at - 3s) throw runner::Unsupported("its clock does not follow libfaketime");
  }

  Task<> settle() {
    const io::Instant deadline = real_now() + settle_limit;
    io::Instant last_event_at = real_now();
    for (std::size_t events = 0; real_now() < deadline;) {
      if (ready_ && child_->exit_code()) {
        throw runner::NoVerdict(fmt::format("it exited by itself with code {}{}",
                                            child_->exit_code().value_or(0), child_->last_words()));
      }
      const std::size_t events_now = surroundings_->recorder.history().events().size();
      if (std::exchange(events, events_now) != events_now) last_event_at = real_now();
      const bool starting = child_ && !ready_;
      const bool can_tell = ready_ && !program_.idle_path.empty();
      if (can_tell) {
        const bool idle = co_await says_it_is_idle();
        if (idle) co_return;
      }
      if (!starting && (!can_tell || surroundings_->stalling()) &&
          real_now() - last_event_at >= quiet_spell) {
        co_return;
      }
      co_await clock_.sleep(5ms);
    }
  }

  Task<bool> says_it_is_idle() {
    const auto answer = co_await ask(program_.idle_path);
    if (!answer) co_return false;
    const io::json::Value fields = io::json::parse(answer->body);
    const auto idle = io::json::View(fields)["idle"].boolean();
    if (!idle) {
      throw runner::SubjectUnusable(program_.idle_path +
                                    R"( did not answer {"idle": true} or {"idle": false})");
    }
    co_return *idle;
  }

  const Program& program_;

  /// First, so that no signal can end us while there is a process or a folder to clean up.
  io::real::Machine machine_{io::real::Machine::StopSignals::caught};
  Scratch scratch_;
  /// Absent if the scenario has no wait worth skipping.
  std::optional<FakeTime> fake_time_;

  io::Host host_ = machine_.host();
  io::Clock& clock_ = host_.clock;
  io::Duration jumped_{};
  Variables variables_ = fixed_variables();
  std::vector<std::unique_ptr<io::Listener>> reserved_ports_;
  io::Url url_;
  const runner::Surroundings* surroundings_ = nullptr;

  std::unique_ptr<recovery::store::Database> pool_database_;
  Task<> pool_;
  std::string output_;
  std::unique_ptr<Child> child_;
  bool ready_ = false;
  io::TaskGroup tasks_;
};

}  // namespace

std::unique_ptr<runner::Driver> make_external_driver(const Program& program,
                                                     const scenario::Scenario& scenario) {
  return std::make_unique<ExternalDriver>(program, needs_movable_clock(scenario));
}

}  // namespace quotasim::subjects
