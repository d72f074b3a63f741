#pragma once

#include "recovery/io/clock.hpp"
#include "recovery/io/http_message.hpp"

namespace recovery::io::http {

/// The time as a server has it. Its reset times and deadlines go by that, and our own clock may be wrong or
/// be set.
class PeerClock {
 public:
  explicit PeerClock(const Clock& clock) : clock_(clock), heard_at_(clock.now()), wall_then_(clock.wall()) {}

  /// Call it as soon as the head is in.
  void hear(const Response& head) {
    if (head.status == 0) return;
    was_heard_ = true;
    heard_at_ = clock_.now();
    wall_then_ = clock_.wall();
    // A date has only whole seconds, so ours is the better one while the two agree.
    const auto date = parse_http_date(head.headers["Date"]);
    if (date && std::chrono::abs(*date - wall_then_) > std::chrono::seconds(2)) wall_then_ = *date;
  }

  /// Until then it gives our own time.
  bool was_heard() const { return was_heard_; }
  WallTime wall() const { return wall_then_ + (clock_.now() - heard_at_); }

 private:
  const Clock& clock_;
  Instant heard_at_;
  WallTime wall_then_;
  bool was_heard_ = false;
};

}  // namespace recovery::io::http
