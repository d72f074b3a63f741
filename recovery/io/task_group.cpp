#include "recovery/io/task_group.hpp"

namespace recovery::io {
namespace {

// A coroutine may destroy itself only while it is suspended.
struct LeaveGroup : std::suspend_always {
  std::list<Task<>>& tasks;
  std::list<Task<>>::iterator slot;

  void await_suspend(std::coroutine_handle<> /*self*/) const {
    const Task<> self = std::move(*slot);
    tasks.erase(slot);
  }
};

}  // namespace

void TaskGroup::spawn(Task<> task) {
  const auto slot = tasks_.emplace(tasks_.end());
  *slot = supervise(std::move(task), slot);
  slot->start();
}

void TaskGroup::cancel() {
  while (!tasks_.empty()) tasks_.pop_back();
}

Task<> TaskGroup::supervise(Task<> task, std::list<Task<>>::iterator slot) {
  co_await clock_.yield();
  try {
    co_await task;
  } catch (...) {
    clock_.alarms().report_failure(std::current_exception());
  }
  const LeaveGroup leave{{}, tasks_, slot};
  co_await leave;
}

}  // namespace recovery::io
