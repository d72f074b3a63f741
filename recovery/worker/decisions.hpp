#pragma once

#include "recovery/worker/case.hpp"
#include "recovery/worker/route.hpp"

/// Whether a request may run, as pure functions of what is known.
namespace recovery::worker {

/// What was read from outside the store for one continuation.
struct Look {
  /// What the proofs and the source hold against it.
  std::optional<Hold> objection;
  /// Absent if no answer came in time.
  std::optional<bool> capacity;
  io::Instant capacity_asked_at;
  io::Instant source_read_at;
  std::int64_t policy_revision = 0;
};

/// A stop or a recall. This is the one stop check: every dispatch, reservation and running turn goes by it.
std::optional<Hold> withdrawal(const Case& known);

/// What the store holds against the request's next turn, whether that is queued already or still to reserve.
std::optional<Hold> stored_obstacle(const Case& known, const Routes& routes, io::WallTime now);

/// What a look holds against a continuation, given its age.
std::optional<Hold> observed_obstacle(const Case& known, const Look& look, io::Instant now);

/// When to look again at a request that waits.
io::WallTime next_look(const Case& known, const Routes& routes, Hold hold, io::WallTime now);

/// Looks grow rarer as a wait gets old, but never so rare that a mended fault goes unseen for long.
io::Duration retry_interval(io::Duration waited);

}  // namespace recovery::worker
