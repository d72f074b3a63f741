#include "recovery/io/real/stop_signal_catcher.hpp"

#include <fcntl.h>

#include <atomic>
#include <csignal>
#include <mutex>

namespace recovery::io::real {
namespace {

std::atomic<int> caught_count = 0;
std::atomic<int> last_caught = 0;
/// It is never closed, since a handler may be running on any thread.
std::atomic<int> bell = -1;

std::mutex catchers_mutex;
int catchers = 0;

void keep(int number) {
  const int error = errno;
  last_caught = number;
  ++caught_count;
  ring_bell(bell);
  errno = error;
}

void set_handler(sighandler_t handler) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction current{};
    ::sigaction(number, nullptr, &current);
    // As under nohup.
    if (number != SIGHUP || current.sa_handler != SIG_IGN) (void)std::signal(number, handler);
  }
}

int copy_of_bell() {
  const std::scoped_lock lock(catchers_mutex);
  if (bell < 0) bell = open_bell();
  return ::fcntl(bell, F_DUPFD_CLOEXEC, 0);
}

}  // namespace

StopSignalCatcher::StopSignalCatcher(Reactor& reactor)
    : came_(reactor, copy_of_bell()), given_(caught_count) {
  const std::scoped_lock lock(catchers_mutex);
  if (catchers++ == 0) set_handler(keep);
}

StopSignalCatcher::~StopSignalCatcher() {
  const std::scoped_lock lock(catchers_mutex);
  if (--catchers > 0) return;
  set_handler(SIG_DFL);
  if (given_ < caught_count) (void)std::raise(last_caught);
}

Task<> StopSignalCatcher::next() {
  while (given_ == caught_count) co_await came_.readable();
  ++given_;
}

}  // namespace recovery::io::real
