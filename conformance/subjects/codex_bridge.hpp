#pragma once

#include <filesystem>

#include "conformance/runner/subject.hpp"
#include "recovery/io/task_group.hpp"

/// A real worker wants a program to run as `codex`, while the fake lives in the harness. So it gets a script
/// that runs `quotasim codex-bridge`, which joins its standard input and output to the fake over loopback.
namespace quotasim::subjects {

inline constexpr const char* codex_bridge_command = "codex-bridge";

/// Writes the script in the folder, and gives its path. `tasks` then run a fake process for each bridge.
std::filesystem::path offer_codex(const recovery::io::Host& host, const runner::Surroundings& surroundings,
                                  const std::filesystem::path& folder, recovery::io::TaskGroup& tasks);
/// Copies bytes both ways until the fake ends, and gives the exit code.
int run_codex_bridge(std::uint16_t port);

}  // namespace quotasim::subjects
