#pragma once

#include "recovery/io/host.hpp"

/// A real worker wants a program to run as `codex`, while the fake lives in the harness. So it gets a script
/// that runs `quotasim codex-bridge`, which joins its standard input and output to the fake over loopback.
namespace quotasim::subjects {

inline constexpr const char* codex_bridge_command = "codex-bridge";

std::string codex_script(std::uint16_t port);
/// Copies bytes both ways until the fake ends, and gives the exit code.
int run_codex_bridge(std::uint16_t port);

}  // namespace quotasim::subjects
