#include "conformance/runner/interruption.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <initializer_list>
#include <tuple>

namespace quotasim::runner {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<Clock::duration> asked_at;

void take_signal(int signal) {
  // `timeout` and CI runners signal both a process and its group, which is one request.
  constexpr std::chrono::milliseconds echo_time(300);
  const Clock::duration now = Clock::now().time_since_epoch();
  Clock::duration first{};
  if (asked_at.compare_exchange_strong(first, now) || now - first < echo_time) return;
  std::ignore = std::signal(signal, SIG_DFL);
  std::ignore = std::raise(signal);
}

}  // namespace

void catch_stop_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    // As under nohup.
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;
    action.sa_handler = take_signal;
    action.sa_flags = SA_RESTART;
    ::sigaction(signal, &action, nullptr);
  }
}

bool stop_was_asked() { return asked_at.load() != Clock::duration::zero(); }

void throw_if_interrupted() {
  if (stop_was_asked()) throw Interrupted();
}

}  // namespace quotasim::runner
