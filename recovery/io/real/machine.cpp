#include "recovery/io/real/machine.hpp"

#include <fmt/core.h>

#include <random>

#include "recovery/io/race.hpp"
#include "recovery/io/real/parts.hpp"
#include "recovery/io/real/stop_signal_catcher.hpp"

namespace recovery::io::real {
namespace {

using namespace std::chrono_literals;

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
  Reactor reactor{clock};
  std::unique_ptr<Network> network = make_network(reactor);
  std::unique_ptr<Processes> processes = make_processes(reactor);
  SystemRandom random;
  StandardErrorLog log{clock};
  std::optional<StopSignalCatcher> stop_signals;
};

Machine::Machine(StopSignals stop_signals) : parts_(std::make_unique<Parts>()) {
  if (stop_signals == StopSignals::caught) parts_->stop_signals.emplace(parts_->reactor);
}

Machine::~Machine() = default;

Host Machine::host() {
  return {.clock = parts_->clock,
          .network = *parts_->network,
          .processes = *parts_->processes,
          .random = parts_->random,
          .log = parts_->log};
}

// Deadlines stay in our own queue and are checked after every event. A timer of the kernel would
// sleep through a jump of the process's clock.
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
    parts_->reactor.poll(std::clamp(alarms.next_due(), now, now + 1s) - now);
  }
  task.result();
}

Task<> Machine::until_asked_to_stop() {
  return parts_->stop_signals ? parts_->stop_signals->next() : forever();
}

void Machine::jump(Duration distance) { parts_->clock.ahead += distance; }

}  // namespace recovery::io::real
