#pragma once

#include "recovery/clients/antigravity.hpp"
#include "recovery/worker/route.hpp"

namespace recovery::worker {

std::unique_ptr<Route> make_antigravity_route(io::Clock& clock, clients::antigravity::Client& antigravity);

/// Nothing, if two readbacks from the turn's anchor prove that it was only an input and a quota error.
std::optional<Hold> judge_readbacks(const Turn& failed, std::string_view input,
                                    const clients::antigravity::Readback& first,
                                    const clients::antigravity::Readback& second);

}  // namespace recovery::worker
