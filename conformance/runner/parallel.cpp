#include "conformance/runner/parallel.hpp"

#include <sched.h>

#include <atomic>
#include <future>
#include <vector>

namespace quotasim::runner {

void in_parallel(std::uint64_t count, unsigned jobs, const std::function<bool(std::uint64_t)>& play,
                 const std::function<void()>& tick) {
  std::atomic<std::uint64_t> next = 0;
  std::atomic<bool> is_over = false;
  const auto work = [&] {
    try {
      for (std::uint64_t number = 0; !is_over && (number = next++) < count;) {
        if (!play(number)) is_over = true;
      }
    } catch (...) {
      is_over = true;
      throw;
    }
  };
  std::vector<std::future<void>> threads(std::min<std::uint64_t>(jobs, count));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (const std::future<void>& thread : threads) {
    while (thread.wait_for(std::chrono::milliseconds(250)) != std::future_status::ready) tick();
  }
  for (std::future<void>& thread : threads) thread.get();
}

// Those that this process may use, which in a container can be few of the machine's.
unsigned core_count() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores)) : 1;
}

}  // namespace quotasim::runner
