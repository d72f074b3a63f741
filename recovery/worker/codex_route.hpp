#pragma once

#include "recovery/clients/codex.hpp"
#include "recovery/worker/route.hpp"

namespace recovery::worker {

std::unique_ptr<Route> make_codex_route(clients::codex::Client& codex);

/// The turn that follows the anchor in a thread's readback, if there is one. It may lack its label, because
/// a process that is killed early keeps the turn and loses its input.
const clients::codex::Turn* turn_after(const Anchor& anchor, std::span<const clients::codex::Turn> turns);

}  // namespace recovery::worker
