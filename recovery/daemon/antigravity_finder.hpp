#pragma once

#include "recovery/clients/antigravity.hpp"

namespace recovery::daemon {

/// Finds the one process of our own user whose command line has all these texts and a `--csrf_token`, and
/// gives the ports that it listens on at 127.0.0.1.
clients::antigravity::Finder make_antigravity_finder(std::vector<std::string> texts);

}  // namespace recovery::daemon
