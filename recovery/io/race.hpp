#pragma once

#include "recovery/io/clock.hpp"
#include "recovery/io/task.hpp"

namespace recovery::io {
namespace detail {

template <class T>
struct FirstToEnd {
  Task<T>& work;
  Task<>& rival;

  bool await_ready() const {
    work.start();
    if (work.done()) return true;
    rival.start();
    return rival.done();
  }
  void await_suspend(std::coroutine_handle<> parent) const {
    work.when_done_resume(parent);
    rival.when_done_resume(parent);
  }
  void await_resume() const {}
};

inline Task<> sleep_for(Clock& clock, Duration duration) { co_await clock.sleep(duration); }

}  // namespace detail

/// What a task gave if it got to its end. For a task that gives nothing, whether it did.
template <class T>
using IfFinished = std::conditional_t<std::is_void_v<T>, bool, std::optional<T>>;

/// Runs both tasks until one ends, and cancels the other.
template <class T>
Task<IfFinished<T>> unless(Task<> interruption, Task<T> task) {
  // Locals end with the body, whereas parameters would live on until the caller drops this task.
  Task<T> work = std::move(task);
  Task<> rival = std::move(interruption);
  const detail::FirstToEnd<T> first{work, rival};
  co_await first;
  if (!work.done()) {
    rival.result();
    co_return IfFinished<T>();
  }
  if constexpr (std::is_void_v<T>) {
    work.result();
    co_return true;
  } else {
    co_return IfFinished<T>(std::in_place, work.result());
  }
}

inline Task<> forever() { co_await std::suspend_always(); }

template <class T>
Task<IfFinished<T>> within(Clock& clock, Duration limit, Task<T> task) {
  return unless(detail::sleep_for(clock, limit), std::move(task));
}

}  // namespace recovery::io
