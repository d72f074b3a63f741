#pragma once

#include <exception>

namespace quotasim::runner {

/// The user asked us to stop. Unwinding ends the subject's processes and removes its scratch folder.
class Interrupted : public std::exception {};

/// From now on SIGINT, SIGTERM and SIGHUP only ask for a stop. The same signal again ends the program.
void catch_stop_signals();
bool stop_was_asked();
void throw_if_interrupted();

}  // namespace quotasim::runner
