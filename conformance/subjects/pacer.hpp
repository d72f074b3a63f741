#pragma once

#include "conformance/subjects/instance.hpp"

namespace quotasim::subjects {

/// Lets time pass for a real process, and skips what it would only sleep through. Its timers are unknown, so
/// the clock moves in hops that start short and grow, and only while it has nothing to do.
class Pacer {
 public:
  Pacer(Instance& instance, const runner::Surroundings& surroundings)
      : instance_(instance), surroundings_(surroundings) {}

  /// Ends once the subject has settled after that time.
  io::Task<> advance_to(io::Instant end);

 private:
  io::Task<> settle();
  io::Task<> move_towards(io::Instant end);
  io::Duration longest_hop(io::Instant now, io::Instant end) const;
  /// Whether anything was recorded since the last look.
  bool take_in_events();

  Instance& instance_;
  const runner::Surroundings& surroundings_;
  io::Clock& clock_ = instance_.machine().host().clock;
  std::size_t events_seen_ = 0;
  io::Instant last_traffic_at_ = clock_.now();
  /// Of the last event that was more than bytes or a poll, by the moved clock and by the real one.
  io::Instant last_act_at_ = clock_.now();
  io::Instant last_act_really_at_ = instance_.real_now();
};

}  // namespace quotasim::subjects
