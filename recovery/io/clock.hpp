#pragma once

#include <vector>

#include "recovery/io/alarm.hpp"

namespace recovery::io {

class Wait;

/// Time, and the only way to wait: every wake-up goes through the back end's alarm queue.
class Clock : Pinned {
 public:
  explicit Clock(AlarmQueue& alarms) : alarms_(alarms) {}
  virtual ~Clock() = default;

  virtual Instant now() const = 0;
  virtual WallTime wall() const = 0;
  virtual void arm(Alarm& alarm, Instant due) = 0;

  Wait sleep(Duration duration);
  /// Lets other tasks run first.
  Wait yield();
  AlarmQueue& alarms() const { return alarms_; }

 private:
  AlarmQueue& alarms_;
};

/// Wakes the tasks that wait for some state to change. It remembers nothing, so wait in a loop on the state.
class Signal : Pinned {
 public:
  explicit Signal(Clock& clock) : clock_(clock) {}
  ~Signal();

  Wait wait(Instant deadline = never);
  /// Waiters run later, never inside this call.
  void notify(Instant when = at_once);

 private:
  friend class Wait;

  Clock& clock_;
  std::vector<Wait*> waiters_;
};

/// The one leaf awaiter: it ends at a deadline or on a signal, and unhooks itself when cancelled.
class [[nodiscard]] Wait : public std::suspend_always, Pinned {
 public:
  Wait(Clock& clock, Signal* signal, Instant deadline)
      : clock_(clock), signal_(signal), deadline_(deadline) {}
  ~Wait() {
    if (signal_ != nullptr) std::erase(signal_->waiters_, this);
  }

  void await_suspend(std::coroutine_handle<> sleeper) {
    alarm_.will_resume(sleeper);
    if (signal_ != nullptr) signal_->waiters_.push_back(this);
    if (deadline_ != never) clock_.arm(alarm_, deadline_);
  }

 private:
  friend class Signal;

  Clock& clock_;
  Signal* signal_;
  Instant deadline_;
  Alarm alarm_;
};

inline Wait Clock::sleep(Duration duration) { return {*this, nullptr, now() + duration}; }
inline Wait Clock::yield() { return {*this, nullptr, at_once}; }

inline Signal::~Signal() {
  for (Wait* waiter : waiters_) waiter->signal_ = nullptr;
}

inline Wait Signal::wait(Instant deadline) { return {clock_, this, deadline}; }

inline void Signal::notify(Instant when) {
  for (Wait* waiter : waiters_) {
    if (when < waiter->alarm_.due()) clock_.arm(waiter->alarm_, when);
  }
}

}  // namespace recovery::io
