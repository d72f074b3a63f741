#include "recovery/worker/scheduler.hpp"

#include "recovery/worker/delivery.hpp"

namespace recovery::worker {
namespace {

using namespace std::chrono_literals;

/// Due times are wall times, so a step of that clock is noticed within this.
constexpr io::Duration longest_sleep = 60s;
constexpr io::Duration pause_after_store_error = 5s;
/// Keeps a restart with a large backlog from flooding Lark and the executors.
constexpr int jobs_of_one_kind_limit = 32;

}  // namespace

io::Task<> Scheduler::run() {
  while (true) {
    io::Instant next_look = context_.host.clock.now() + pause_after_store_error;
    try {
      next_look = start_due_jobs();
    } catch (const store::StoreError& error) {
      context_.host.log.write(std::string("the store cannot be read: ") + error.what());
    }
    if (winding_down_ && busy_sessions_.empty() && busy_deliveries_.empty()) co_return;
    co_await context_.changed.wait(next_look);
  }
}

void Scheduler::wind_down() {
  winding_down_ = true;
  context_.changed.notify();
}

io::Instant Scheduler::start_due_jobs() {
  Store& store = context_.store;
  const io::WallTime now = context_.wall();
  if (!winding_down_) {
    for (const SessionId& id : sessions_due(now)) start(busy_sessions_, id.text(), queue_.advance(id));
    for (const RequestId& id : store.recoveries_due(now, jobs_of_one_kind_limit)) {
      start(busy_recoveries_, id.text(), planner_.review(id));
    }
  }
  for (const RequestId& id : store.deliveries_due(now, jobs_of_one_kind_limit)) {
    start(busy_deliveries_, id.text(), deliver(context_, lark_, id));
  }
  const std::optional<io::WallTime> next = store.next_due_after(now);
  return next ? context_.host.clock.now() + std::min(*next - now, longest_sleep) : io::never;
}

// A session's turn can come only when the time of one of its requests does, or when its job ends.
const std::set<SessionId>& Scheduler::sessions_due(io::WallTime now) {
  stirred_.insert_range(context_.store.sessions_newly_due(now));
  std::erase_if(stirred_, [&](const SessionId& id) {
    return busy_sessions_.contains(id.text()) || !context_.store.due_in_queue(id, now);
  });
  return stirred_;
}

void Scheduler::start(Busy& busy, const std::string& key, io::Task<> job) {
  if (busy.insert(key).second) jobs_.spawn(supervise(busy, key, std::move(job)));
}

io::Task<> Scheduler::supervise(Busy& busy, std::string key, io::Task<> job) {
  bool store_failed = false;
  try {
    co_await job;
  } catch (const store::StoreError& error) {
    context_.host.log.write(std::string("the store failed: ") + error.what());
    store_failed = true;
  }
  if (store_failed) co_await context_.host.clock.sleep(pause_after_store_error);
  busy.erase(key);
  if (&busy == &busy_sessions_) stirred_.emplace(key);
  context_.changed.notify();
}

bool Scheduler::idle() {
  Store& store = context_.store;
  const io::WallTime now = context_.wall();
  return jobs_.empty() && sessions_due(now).empty() && store.recoveries_due(now, 1).empty() &&
         store.deliveries_due(now, 1).empty();
}

}  // namespace recovery::worker
