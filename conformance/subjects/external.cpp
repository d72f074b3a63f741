#include "conformance/subjects/external.hpp"

#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "conformance/subjects/codex_bridge.hpp"
#include "conformance/subjects/library.hpp"
#include "conformance/subjects/scratch.hpp"
#include "recovery/io/http_client.hpp"
#include "recovery/io/json.hpp"
#include "recovery/io/race.hpp"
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
/// A worker acts on its own timers, and must get to do so in their order. A relay only waits for requests.
constexpr io::Duration longest_worker_hop = 10s;
constexpr io::Duration longest_relay_hop = 10min;
constexpr io::Duration quiet_spell = 100ms;
constexpr io::Duration settle_limit = 10s;
constexpr std::size_t output_limit = std::size_t{64} << 20U;

/// A child whose output is kept.
class Logged {
 public:
  Logged(std::unique_ptr<io::Process> process, io::Clock& clock, std::string& output)
      : process_(std::move(process)), output_(output), tasks_(clock) {
    tasks_.spawn(keep_output());
    tasks_.spawn(watch_exit());
  }

  io::Process& process() { return *process_; }
  std::optional<int> exit_code() const { return exit_code_; }
  void catch_up() {
    while (process_->pipes().try_read(output_)) trim();
  }

  /// The last lines of its output, to follow a message.
  std::string last_words() {
    catch_up();
    constexpr std::size_t shown = 1500;
    const std::string tail = output_.substr(output_.size() - std::min(output_.size(), shown));
    return tail.empty() ? "" : "; its output ends:\n" + tail.substr(0, tail.find_last_not_of('\n') + 1);
  }

 private:
  void trim() {
    if (output_.size() > output_limit) output_.erase(0, output_limit / 2);
  }
  Task<> keep_output() {
    for (io::Result<> got; got; trim()) got = co_await process_->pipes().read(output_);
  }
  Task<> watch_exit() { exit_code_ = co_await process_->wait(); }

  std::unique_ptr<io::Process> process_;
  std::string& output_;
  std::optional<int> exit_code_;
  io::TaskGroup tasks_;
};

std::unique_ptr<Logged> launch(const io::Host& host, io::Command command, const Program& program,
                               std::string& output) {
  command.directory = program.folder;
  command.capture_errors = true;
  command.dies_with_parent = true;
  auto process = host.processes.spawn(command);
  if (!process) throw runner::SubjectUnusable(process.error());
  return std::make_unique<Logged>(std::move(*process), host.clock, output);
}

Task<> unless_interrupted(io::real::Machine& machine, Task<> task) {
  const bool finished = co_await io::unless(machine.until_asked_to_stop(), std::move(task));
  if (!finished) throw Interrupted();
}

Task<> await_build(Logged& build) {
  build.process().pipes().close_output();
  const int code = co_await build.process().wait();
  if (code != 0)
    throw runner::SubjectUnusable(fmt::format("its build ended with code {}{}", code, build.last_words()));
}

bool needs_movable_clock(const scenario::Scenario& scenario) {
  return scenario.kind == scenario::Kind::worker ||
         scenario.any<scenario::Wait>([](const auto& wait) { return wait.duration >= shortest_jump; }) ||
         scenario.any<scenario::Crash>([](const auto& crash) { return crash.down_for >= shortest_jump; });
}

class ExternalDriver final : public runner::Driver {
 public:
  ExternalDriver(const Program& program, bool moves_clock)
      : program_(program), moves_clock_(moves_clock), tasks_(clock_) {
    if (moves_clock && !fs::exists(FAKETIME_LIBRARY))
      throw runner::Unsupported("moving its clock needs libfaketime");
    // Held until the subject starts, so that none of the fakes takes one.
    for (const char* name : {"port", "port2", "port3"}) {
      reserved_ports_.push_back(host_.network.listen({}));
      variables_[name] = std::to_string(reserved_ports_.back()->address().port);
    }
    url_.address = reserved_ports_.front()->address();
  }

  io::Host host(history::Party /*party*/) override { return host_; }
  void run(Task<> story) override { machine_.run(unless_interrupted(machine_, std::move(story))); }
  io::Url subject_url() override { return url_; }

  io::Url start_pool(const io::Url& upstream) override {
    const io::Url url{.address = host_.network.listen({})->address()};
    pool_database_ = recovery::store::Database::in_memory();
    const io::Host quiet{host_.clock, host_.network, host_.processes, host_.random, pool_log_};
    // Started at once, so that it has the port before a fake can.
    pool_ = run_relay(Build::head, quiet, *pool_database_, url.address, upstream);
    pool_.start();
    if (pool_.done()) pool_.result();
    return url;
  }

  Task<> start(const runner::Surroundings& surroundings) override {
    if (std::exchange(surroundings_, &surroundings) == nullptr) furnish();
    child_ = launch(host_, command(), program_, output_);
    const io::Instant deadline = real_now() + start_limit;
    while (true) {
      const auto answer = co_await ask(program_.ready_path);
      if (answer && (program_.ready_path.empty() || answer->succeeded())) break;
      if (const auto code = child_->exit_code()) {
        throw runner::SubjectUnusable(
            fmt::format("it exited with code {} before it was ready{}", *code, child_->last_words()));
      }
      if (real_now() > deadline)
        throw runner::SubjectUnusable("it was not ready after 60 s" + child_->last_words());
      co_await clock_.sleep(5ms);
    }
    ready_ = true;
  }

  void crash() override {
    child_->catch_up();
    child_.reset();
    ready_ = false;
  }

  Task<> advance(io::Duration duration) override {
    const io::Instant end = clock_.now() + duration;
    const io::Duration longest_hop =
        program_.kind == scenario::Kind::worker ? longest_worker_hop : longest_relay_hop;
    while (moves_clock_ && end - clock_.now() >= shortest_jump) {
      co_await settle();
      // No further than the fakes' next timer, so that what they do stays in order too.
      const io::Instant landing = std::min({end, clock_.now() + longest_hop, clock_.alarms().next_due()});
      co_await jump(landing - clock_.now());
    }
    co_await clock_.sleep(end - clock_.now());
    co_await settle();
  }

  std::vector<history::Residue> residue() override {
    crash();
    std::vector<history::Residue> found{{.name = "its output", .bytes = output_}};
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(work())) {
      const std::string name = entry.path().lexically_relative(work());
      if (!entry.is_regular_file() || entry.is_symlink() || program_.files.contains(name)) continue;
      std::ostringstream bytes;
      bytes << std::ifstream(entry.path(), std::ios::binary).rdbuf();
      found.push_back({.name = "its file " + name, .bytes = std::move(bytes).str()});
    }
    return found;
  }

  void shut_down() override {
    child_.reset();
    tasks_.cancel();
    pool_ = {};
  }

 private:
  struct DiscardedLog final : io::Log {
    void write(std::string_view /*line*/) override {}
  };

  fs::path work() const { return scratch_.path() / "work"; }
  fs::path offset_file() const { return scratch_.path() / "clock-offset"; }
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
      variables_["codex"] = offer_codex();
    }
    fs::create_directory(work());
    for (const auto& [name, text] : program_.files) write_file(work() / name, expand(text, variables_));
    write_file(offset_file(), "+0\n");
    reserved_ports_.clear();
  }

  fs::path offer_codex() {
    std::unique_ptr<io::Listener> listener = host_.network.listen({});
    fs::path script = scratch_.path() / "codex";
    write_file(script, codex_script(listener->address().port));
    fs::permissions(script, fs::perms::owner_all);
    tasks_.spawn(accept_codex_processes(std::move(listener)));
    return script;
  }

  Task<> accept_codex_processes(std::unique_ptr<io::Listener> listener) {
    while (true) {
      std::unique_ptr<io::Stream> pipes = co_await listener->accept();
      tasks_.spawn(run_codex_process(std::move(pipes)));
    }
  }

  Task<> run_codex_process(std::unique_ptr<io::Stream> pipes) { co_await surroundings_->codex(*pipes); }

  io::Command command() const {
    io::Command command;
    for (const std::string& word : program_.start) command.arguments.push_back(expand(word, variables_));
    if (moves_clock_) {
      command.environment = {{"LD_PRELOAD", FAKETIME_LIBRARY},
                             {"FAKETIME_TIMESTAMP_FILE", offset_file()},
                             {"FAKETIME_NO_CACHE", "1"},
                             {"FAKETIME_DONT_FAKE_MONOTONIC", "0"}};
    }
    for (const auto& [name, value] : program_.environment)
      command.environment[name] = expand(value, variables_);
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
    write_file(offset_file(), fmt::format("+{}.{:03}\n", jumped_ / 1s, jumped_ % 1s / 1ms));
    machine_.jump(distance);
    if (!ready_) co_return;
    // This wakes its event loop, and the answer's date shows whether its clock really moved.
    const io::WallTime asked_at = clock_.wall();
    const auto answer = co_await ask(program_.ready_path);
    if (!answer) co_return;
    const auto date = io::parse_http_date(answer->headers["Date"]);
    if (!date)
      throw runner::Unsupported("its answers have no Date header, so its clock cannot be shown to move");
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
      if (!starting && (!can_tell || surroundings_->stalling()) && real_now() - last_event_at >= quiet_spell)
        co_return;
      co_await clock_.sleep(5ms);
    }
  }

  Task<bool> says_it_is_idle() {
    const auto answer = co_await ask(program_.idle_path);
    if (!answer) co_return false;
    const io::json::Value fields = io::json::parse(answer->body);
    const auto idle = io::json::View(fields)["idle"].boolean();
    if (!idle)
      throw runner::SubjectUnusable(program_.idle_path +
                                    R"( did not answer {"idle": true} or {"idle": false})");
    co_return *idle;
  }

  const Program& program_;
  bool moves_clock_;
  Scratch scratch_;
  io::real::Machine machine_;
  io::Host host_ = machine_.host();
  io::Clock& clock_ = host_.clock;
  io::Duration jumped_{};
  Variables variables_ = fixed_variables();
  std::vector<std::unique_ptr<io::Listener>> reserved_ports_;
  io::Url url_;
  const runner::Surroundings* surroundings_ = nullptr;
  DiscardedLog pool_log_;
  std::unique_ptr<recovery::store::Database> pool_database_;
  Task<> pool_;
  std::string output_;
  std::unique_ptr<Logged> child_;
  bool ready_ = false;
  io::TaskGroup tasks_;
};

}  // namespace

void build_program(const Program& program) {
  if (program.build.empty()) return;
  io::real::Machine machine;
  std::string output;
  const auto build = launch(machine.host(), {.arguments = program.build}, program, output);
  machine.run(unless_interrupted(machine, await_build(*build)));
}

std::unique_ptr<runner::Driver> make_external_driver(const Program& program,
                                                     const scenario::Scenario& scenario) {
  return std::make_unique<ExternalDriver>(program, needs_movable_clock(scenario));
}

}  // namespace quotasim::subjects
