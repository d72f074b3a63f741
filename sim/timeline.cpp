#include "sim/timeline.hpp"

namespace quotasim::sim {

void Timeline::run(io::Task<> task) {
  constexpr int wake_ups_in_one_instant_limit = 2'000'000;
  int wake_ups_in_this_instant = 0;
  task.start();
  while (!task.done()) {
    const io::Instant due = alarms_.next_due();
    if (due == io::never) throw Stuck("every task waits for something that cannot happen");
    wake_ups_in_this_instant = due == now_ ? wake_ups_in_this_instant + 1 : 0;
    if (wake_ups_in_this_instant > wake_ups_in_one_instant_limit) {
      throw Stuck("tasks keep waking each other, and no time passes");
    }
    now_ = due;
    alarms_.ring_next();
  }
  task.result();
}

}  // namespace quotasim::sim
