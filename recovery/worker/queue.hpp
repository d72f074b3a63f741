#pragma once

#include "recovery/worker/executor.hpp"
#include "recovery/worker/planner.hpp"

namespace recovery::worker {

/// Runs each session's turns one at a time, first runs and continuations alike.
class Queue {
 public:
  Queue(Context context, Planner& planner, Executor& antigravity, Executor& codex)
      : context_(context), planner_(planner), antigravity_(antigravity), codex_(codex) {}

  /// Takes the turn at the head of the session's queue as far as it can go. Never call it twice at once for
  /// one session.
  io::Task<> advance(SessionId session);

 private:
  io::Task<> dispatch(const Case& before);
  Turn record_dispatch(const Case& known, const Placement& placement, const Anchor& anchor);

  io::Task<> follow(const Turn& turn, io::Task<Outcome> run);
  io::Task<> supervise(const Turn& turn, bool& interrupting);
  io::Task<> record_start(Turn turn);
  io::Task<Outcome> outlast_interrupt(io::Task<Outcome> run, const bool& interrupting);

  Executor& executor(ExecutorKind kind) { return kind == ExecutorKind::codex ? codex_ : antigravity_; }

  Context context_;
  Planner& planner_;
  Executor& antigravity_;
  Executor& codex_;
  io::Signal interrupt_ended_{context_.host.clock};
};

}  // namespace recovery::worker
