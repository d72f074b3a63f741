#include "conformance/subjects/pacer.hpp"

#include <algorithm>

#include "conformance/runner/interruption.hpp"

namespace quotasim::subjects {
namespace {

using namespace std::chrono_literals;
using io::Task;

/// It may be waiting for something that we cannot see, such as its database.
constexpr io::Duration quiet_spell = 100ms;
/// A process that never sleeps must not keep the run from ending.
constexpr io::Duration settle_limit = 3s;
constexpr io::Duration look_interval = 1ms;

constexpr io::Duration shortest_hop = 100ms;
/// A worker may count its polls, so its hops stay short for as long as it could still be at work.
constexpr io::Duration longest_worker_hop = 30s;
constexpr io::Duration busy_time = 20min;
/// A hop ends this much before a fake's timer, so that the subject's earlier timers come first.
constexpr io::Duration lead = 20ms;

bool is_an_act(const history::Event& event) {
  return !event.is_one_of<history::Bytes, history::ContextRead, history::MessageFetched, history::ChatListed,
                          history::CapacityReported, history::RequestRead>();
}

}  // namespace

Task<> Pacer::advance_to(io::Instant end) {
  while (clock_.now() < end) {
    if (instance_.can_jump() && end > clock_.now() + shortest_hop) co_await settle();
    co_await move_towards(end);
  }
  co_await settle();
}

// A timer of the subject's is late by at most one hop.
io::Duration Pacer::longest_hop(io::Instant now, io::Instant end) const {
  const io::Duration calm = now - last_act_at_;
  const io::Duration hop = calm / (surroundings_.stalling() ? 8 : 3);
  if (instance_.program().kind == scenario::Kind::relay || calm > busy_time) return hop;
  // A poll often leads to another soon, and what is due before the story's next step must be done by then.
  return std::min({hop, longest_worker_hop, 3 * (now - last_traffic_at_), (end - now) / 2});
}

Task<> Pacer::move_towards(io::Instant end) {
  const io::Instant now = clock_.now();
  const io::Instant next_due = clock_.alarms().next_due();
  const io::Duration hop = std::max(longest_hop(now, end), shortest_hop);
  const io::Instant landing = std::min({end, now + hop, next_due - lead});
  if (instance_.can_jump() && end > now + shortest_hop && landing > now && !instance_.is_starting()) {
    co_await instance_.jump(landing - now);
  } else {
    co_await clock_.sleep(std::min(end, std::clamp(next_due, now + look_interval, now + shortest_hop)) - now);
    runner::throw_if_interrupted();
    instance_.require_life();
  }
}

bool Pacer::take_in_events() {
  const auto events = surroundings_.recorder.history().events();
  const auto news = events.subspan(std::exchange(events_seen_, events.size()));
  if (std::ranges::any_of(news, is_an_act)) {
    last_act_at_ = clock_.now();
    last_act_really_at_ = instance_.real_now();
  }
  if (!news.empty()) last_traffic_at_ = clock_.now();
  return !news.empty();
}

// Two calm looks in a row, because one thread can wake another that was looked at before it.
Task<> Pacer::settle() {
  io::Instant deadline = instance_.real_now() + settle_limit;
  for (int calm_looks = 0; calm_looks < 2 && instance_.real_now() < deadline;) {
    co_await clock_.sleep(look_interval);
    runner::throw_if_interrupted();
    instance_.require_life();
    if (instance_.is_starting()) deadline = instance_.real_now() + settle_limit;
    bool is_calm = !take_in_events() && !instance_.is_starting();
    const io::Duration spell_left = last_act_really_at_ + quiet_spell - instance_.real_now();
    if (is_calm && spell_left > 0s) {
      is_calm = co_await instance_.says_it_is_idle();
      if (!is_calm) co_await clock_.sleep(std::min<io::Duration>(spell_left, 10ms));
    }
    calm_looks = is_calm && instance_.sleeps() ? calm_looks + 1 : 0;
  }
}

}  // namespace quotasim::subjects
