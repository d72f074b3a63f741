#include "recovery/io/alarm.hpp"

#include <utility>

namespace recovery::io {

Instant Alarm::due() const { return queue_ != nullptr ? queue_->heap_[slot_].due : never; }

void Alarm::disarm() {
  if (queue_ != nullptr) queue_->remove(slot_);
}

AlarmQueue::~AlarmQueue() {
  for (const Entry& entry : heap_) entry.alarm->queue_ = nullptr;
}

void AlarmQueue::arm(Alarm& alarm, Instant due, std::uint64_t rank) {
  if (alarm.queue_ == nullptr) {
    alarm.queue_ = this;
    alarm.slot_ = heap_.size();
    heap_.emplace_back();
  }
  settle(alarm.slot_, {.due = due, .rank = rank, .alarm = &alarm});
}

void AlarmQueue::ring_next() {
  const std::coroutine_handle<> sleeper = heap_.front().alarm->sleeper_;
  remove(0);
  sleeper.resume();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void AlarmQueue::remove(std::size_t slot) {
  heap_[slot].alarm->queue_ = nullptr;
  const Entry last = heap_.back();
  heap_.pop_back();
  if (slot < heap_.size()) settle(slot, last);
}

// A heap of our own, because cancelling must find an alarm in the middle and std::pop_heap cannot.
void AlarmQueue::settle(std::size_t hole, Entry entry) {
  while (hole > 0 && entry.precedes(heap_[(hole - 1) / 2])) {
    place(hole, heap_[(hole - 1) / 2]);
    hole = (hole - 1) / 2;
  }
  for (std::size_t child = (2 * hole) + 1; child < heap_.size(); child = (2 * hole) + 1) {
    if (child + 1 < heap_.size() && heap_[child + 1].precedes(heap_[child])) ++child;
    if (!heap_[child].precedes(entry)) break;
    place(hole, heap_[child]);
    hole = child;
  }
  place(hole, entry);
}

void AlarmQueue::place(std::size_t slot, const Entry& entry) {
  heap_[slot] = entry;
  entry.alarm->slot_ = slot;
}

}  // namespace recovery::io
