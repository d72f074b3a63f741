#pragma once

#include <coroutine>
#include <cstdint>
#include <exception>
#include <vector>

#include "recovery/io/pinned.hpp"
#include "recovery/io/time.hpp"

namespace recovery::io {

class AlarmQueue;

/// The wake-up of one suspended coroutine. It lives in that coroutine's frame and leaves the queue with it.
class Alarm : Pinned {
 public:
  Alarm() = default;
  ~Alarm() { disarm(); }

  void will_resume(std::coroutine_handle<> sleeper) { sleeper_ = sleeper; }
  Instant due() const;
  void disarm();

 private:
  friend class AlarmQueue;

  std::coroutine_handle<> sleeper_;
  AlarmQueue* queue_ = nullptr;
  std::size_t slot_ = 0;
};

/// The run queue of both back ends: alarms in order of time, and of rank within one instant.
class AlarmQueue : Pinned {
 public:
  AlarmQueue() = default;
  ~AlarmQueue();

  void arm(Alarm& alarm, Instant due, std::uint64_t rank);
  Instant next_due() const { return heap_.empty() ? never : heap_.front().due; }
  /// Resumes the first sleeper, and throws what a background task let escape meanwhile.
  void ring_next();
  void report_failure(std::exception_ptr failure) { failure_ = std::move(failure); }

 private:
  friend class Alarm;

  struct Entry {
    Instant due;
    std::uint64_t rank = 0;
    Alarm* alarm = nullptr;

    bool precedes(const Entry& other) const { return due != other.due ? due < other.due : rank < other.rank; }
  };

  void remove(std::size_t slot);
  void settle(std::size_t hole, Entry entry);
  void place(std::size_t slot, const Entry& entry);

  std::vector<Entry> heap_;
  std::exception_ptr failure_;
};

}  // namespace recovery::io
