#include "recovery/io/real/machine.hpp"

#include <fmt/core.h>

#include <boost/asio/basic_signal_set.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <random>

#include "recovery/io/real/parts.hpp"

namespace recovery::io::real {
namespace {

using namespace std::chrono_literals;
namespace asio = boost::asio;

class SystemClock final : public Clock {
 public:
  using Clock::Clock;

  Instant now() const override {
    return std::chrono::floor<Duration>(std::chrono::steady_clock::now()) + ahead;
  }
  WallTime wall() const override {
    return std::chrono::floor<Duration>(std::chrono::system_clock::now()) + ahead;
  }
  void arm(Alarm& alarm, Instant due) override {
    alarms().arm(alarm, std::max(due, last_tick), next_rank_++);
  }

  Duration ahead{};
  /// Wake-ups count as due at this time, so that a busy stream of them cannot starve an overdue timer.
  Instant last_tick = now();

 private:
  std::uint64_t next_rank_ = 0;
};

class SystemRandom final : public Random {
 public:
  std::uint64_t next() override { return std::uniform_int_distribution<std::uint64_t>()(device_); }

 private:
  std::random_device device_;
};

class StandardErrorLog final : public Log {
 public:
  explicit StandardErrorLog(Clock& clock) : clock_(clock) {}

  void write(std::string_view line) override {
    // Not fmt::print, which throws: a log that cannot be written must not stop the service.
    (void)std::fputs(fmt::format("{} {}\n", to_rfc3339(clock_.wall()), line).c_str(), stderr);
  }

 private:
  Clock& clock_;
};

}  // namespace

struct Machine::Parts {
  AlarmQueue alarms;
  SystemClock clock{alarms};
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> waits_when_idle{context.get_executor()};
  std::unique_ptr<Network> network = make_network({.context = context, .clock = clock});
  std::unique_ptr<Processes> processes = make_processes({.context = context, .clock = clock});
  SystemRandom random;
  StandardErrorLog log{clock};
  std::optional<asio::basic_signal_set<asio::io_context::executor_type>> stop_signals;
  Signal signal_came{clock};
  int caught_signal = 0;

  void catch_next_signal() {
    stop_signals->async_wait([this](boost::system::error_code error, int number) {
      if (error) return;
      caught_signal = number;
      signal_came.notify();
      catch_next_signal();
    });
  }
};

Machine::Machine(StopSignals stop_signals) : parts_(std::make_unique<Parts>()) {
  if (stop_signals == StopSignals::left_alone) return;
  auto& signals = parts_->stop_signals.emplace(parts_->context, SIGINT, SIGTERM);
  // Not under nohup, which has it ignored.
  struct sigaction hangup{};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) signals.add(SIGHUP);
  parts_->catch_next_signal();
}

// A signal that came while its owner was cleaning up takes effect now.
// NOLINTNEXTLINE(bugprone-exception-escape): polling throws only what a handler does, and ours do not
Machine::~Machine() {
  if (!parts_->stop_signals) return;
  parts_->context.poll();
  parts_->stop_signals.reset();
  if (parts_->caught_signal != 0) (void)::raise(parts_->caught_signal);
}

Host Machine::host() {
  return {.clock = parts_->clock,
          .network = *parts_->network,
          .processes = *parts_->processes,
          .random = parts_->random,
          .log = parts_->log};
}

// Deadlines stay in our own queue and are checked after every event. An Asio timer is the kernel's, and
// would sleep through a jump of the process's clock.
void Machine::run(Task<> task) {
  constexpr int wake_ups_between_polls = 256;
  AlarmQueue& alarms = parts_->alarms;
  SystemClock& clock = parts_->clock;
  task.start();
  while (!task.done()) {
    clock.last_tick = clock.now();
    int budget = wake_ups_between_polls;
    while (budget-- > 0 && !task.done() && alarms.next_due() <= clock.last_tick) alarms.ring_next();
    if (task.done()) break;
    const Instant now = clock.now();
    if (alarms.next_due() <= now) {
      parts_->context.poll();
    } else {
      parts_->context.run_one_for(std::min(alarms.next_due(), now + 1s) - now);
    }
  }
  task.result();
}

Task<> Machine::until_asked_to_stop() {
  while (parts_->caught_signal == 0) co_await parts_->signal_came.wait();
  parts_->caught_signal = 0;
}

void Machine::jump(Duration distance) { parts_->clock.ahead += distance; }

}  // namespace recovery::io::real
