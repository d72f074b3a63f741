#pragma once

#include <list>

#include "recovery/io/clock.hpp"
#include "recovery/io/task.hpp"

namespace recovery::io {

/// Owns background tasks and cancels those still running when it ends, so declare it after what they use.
/// An exception that escapes one of them is thrown from the back end's run loop.
class TaskGroup : Pinned {
 public:
  explicit TaskGroup(Clock& clock) : clock_(clock) {}
  ~TaskGroup() { cancel(); }

  /// The task starts later, never inside this call.
  void spawn(Task<> task);
  /// Not to be called from one of the group's own tasks.
  void cancel();
  bool empty() const { return tasks_.empty(); }

 private:
  Task<> supervise(Task<> task, std::list<Task<>>::iterator slot);

  Clock& clock_;
  std::list<Task<>> tasks_;
};

}  // namespace recovery::io
