#pragma once

#include <set>

#include "recovery/io/task_group.hpp"
#include "recovery/worker/queue.hpp"

namespace recovery::worker {

/// Starts whatever the store says is due. No job keeps anything that the store lacks, so a restart and a
/// store error are mended the same way: the job is found due again.
class Scheduler {
 public:
  Scheduler(Context context, Queue& queue, Planner& planner, clients::lark::Client& lark)
      : context_(context), queue_(queue), planner_(planner), lark_(lark), jobs_(context.host.clock) {}

  /// Ends only after `wind_down`, once the jobs under way are done and no reply is due.
  io::Task<> run();
  /// From now on it starts only deliveries.
  void wind_down();
  bool is_winding_down() const { return winding_down_; }
  /// Leaves each job as a crash would.
  void cancel_jobs() { jobs_.cancel(); }
  /// Whether nothing will happen until time passes or something comes in.
  bool idle();

 private:
  using Busy = std::set<std::string, std::less<>>;

  /// Gives the time to look again, if nothing changes before.
  io::Instant start_due_jobs();
  const std::set<SessionId>& sessions_due(io::WallTime now);
  void start(Busy& busy, const std::string& key, io::Task<> job);
  io::Task<> supervise(Busy& busy, std::string key, io::Task<> job);

  Context context_;
  Queue& queue_;
  Planner& planner_;
  clients::lark::Client& lark_;
  /// Those whose queue may have a turn to run.
  std::set<SessionId> stirred_;
  Busy busy_sessions_;
  Busy busy_recoveries_;
  Busy busy_deliveries_;
  bool winding_down_ = false;
  io::TaskGroup jobs_;
};

}  // namespace recovery::worker
