#pragma once

#include <csignal>

/// Each command of a subject runs under `quotasim keep`, which adopts all that the command starts and kills
/// it at the end. It does so even if the harness is killed, and it keeps the processes of two runs apart.
namespace quotasim::subjects {

inline constexpr const char* keeper_command = "keep";
/// At this signal it kills everything. SIGTERM it passes on.
inline constexpr int keeper_kill_signal = SIGUSR1;

/// `words` are the libraries to preload and then the command. Gives the command's exit code.
int run_keeper(char** words);

/// Whether no thread of this process or of any below it is running or waiting for a core or a disk.
bool all_sleep_below(int pid);

}  // namespace quotasim::subjects
