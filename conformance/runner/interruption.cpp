#include "conformance/runner/interruption.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace quotasim::runner {
namespace {

std::atomic<bool> asked = false;

}  // namespace

void catch_stop_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    // As under nohup.
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;
    action.sa_handler = [](int) { asked = true; };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    ::sigaction(signal, &action, nullptr);
  }
}

bool stop_was_asked() { return asked; }

void throw_if_interrupted() {
  if (asked) throw Interrupted();
}

}  // namespace quotasim::runner
