#pragma once

#include "recovery/worker/executor.hpp"
#include "recovery/worker/planner.hpp"

namespace recovery::worker {

/// Inside a transaction: stores how a turn ended, with the replies and the repair that follow from it.
void record_outcome(const Context& context, const Planner& planner, Turn turn, const Outcome& outcome);

}  // namespace recovery::worker
