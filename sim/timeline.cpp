#include "sim/timeline.hpp"

namespace quotasim::sim {

void Timeline::run(io::Task<> task) {
  // Far above what polling takes, so that only a loop with next to no pause comes to it.
  constexpr std::int64_t wake_ups_in_one_hour_limit = 2'000'000;

  std::int64_t wake_ups_in_this_hour = 0;
  io::Instant hour_began = now_;
  task.start();
  while (!task.done()) {
    const io::Instant due = alarms_.next_due();
    if (due == io::never) throw Stuck("every task waits for something that cannot happen");

    if (due - hour_began > std::chrono::hours(1)) {
      hour_began = due;
      wake_ups_in_this_hour = 0;
    }
    if (++wake_ups_in_this_hour > wake_ups_in_one_hour_limit) {
      throw Stuck("tasks keep waking each other, and hardly any time passes");
    }
    now_ = due;
    alarms_.ring_next();
  }
  task.result();
}

}  // namespace quotasim::sim
