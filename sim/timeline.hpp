#pragma once

#include <stdexcept>

#include "recovery/io/clock.hpp"
#include "sim/seeded_random.hpp"

namespace quotasim::sim {

/// The run cannot end: every task waits for ever, or time has all but stopped.
class Stuck : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Virtual time. It stands still while tasks run, and leaps to the next alarm when all of them wait.
class Timeline : io::Pinned {
 public:
  io::Instant now() const { return now_; }
  io::AlarmQueue& alarms() { return alarms_; }
  /// Runs every task until this one ends.
  void run(io::Task<> task);

 private:
  io::AlarmQueue alarms_;
  io::Instant now_;
};

/// One party's clock. The seed decides who goes first among tasks that are due at the same instant.
class VirtualClock final : public io::Clock {
 public:
  VirtualClock(Timeline& timeline, SeededRandom ranks)
      : Clock(timeline.alarms()), timeline_(timeline), ranks_(std::move(ranks)) {}

  io::Instant now() const override { return timeline_.now(); }
  io::WallTime wall() const override { return start + now().time_since_epoch() + skew_; }
  /// Moves only the wall clock, as a time service would.
  void set_by(io::Duration step) { skew_ += step; }
  void arm(io::Alarm& alarm, io::Instant due) override {
    alarms().arm(alarm, std::max(due, now()), ranks_.next());
  }

  /// 2030-01-01T00:00:00Z
  static constexpr io::WallTime start{std::chrono::seconds(1'893'456'000)};

 private:
  Timeline& timeline_;
  SeededRandom ranks_;
  io::Duration skew_{};
};

}  // namespace quotasim::sim
