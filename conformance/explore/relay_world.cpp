// Generates the stories of a relay.
#include "conformance/explore/dice.hpp"

namespace quotasim::explore {
namespace {

BOOST_DEFINE_ENUM_CLASS(Live, stream_errors, refusals, spoilt_answers, silences, broken_bodies, open_sockets,
                        leaving, concurrency, two_models, consumers, whole_bodies, crashes, points,
                        clock_steps, downtime, waits)

class RelayWorld {
 public:
  RelayWorld(Dice& dice, const runner::Traits& traits)
      : dice_(dice), traits_(traits), live_(dice.swarm<Live>()) {}

  Draft generate() && {
    draft_.api = dice_.chance(50) ? history::Api::chat : history::Api::responses;
    for (int rounds = dice_.from(1, 6); rounds > 0; --rounds) {
      add_faults();
      add_request();
      add_aftermath();
    }
    add_calm();
    return std::move(draft_);
  }

 private:
  bool now(Live fault, int percent) { return live_.contains(fault) && dice_.chance(percent); }
  void add(Step step) { draft_.steps.push_back(std::move(step)); }
  std::string_view some_keys() { return dice_.word({"key", "key", "key", "other_keys", "keys"}); }

  void add_faults() {
    const std::size_t before = draft_.steps.size();
    if (now(Live::stream_errors, 50)) add(refusal_in_stream(dice_, some_keys()));
    if (now(Live::refusals, 50)) add(refusal_by_status(dice_, some_keys()));
    if (draft_.steps.size() > before && now(Live::open_sockets, 40)) draft_.steps.back()["stays_open"] = true;
    if (now(Live::spoilt_answers, 60)) add(spoilt_answer(dice_));
    if (now(Live::silences, 40)) {
      add({{"do", "next_answer"},
           {"will", dice_.word({"stall", "stall", "say_nothing"})},
           {"for", dice_.word({"2s", "8s"})}});
    }
    if (now(Live::broken_bodies, 40)) add(broken_body(dice_));
    if (now(Live::points, 40)) add_tied_fault();
  }

  void add_tied_fault() {
    scenario::Point point = dice_.among(aimed_points(scenario::Kind::relay, traits_));
    point.occurrence = dice_.from(1, 2);
    Step step{{"do", dice_.word({"fail", "delay", "crash"})}};
    if (step["do"] == "delay") step["for"] = dice_.word({"50ms", "3s"});
    step["at"] = encode(point);
    add(std::move(step));
  }

  Step plain_request() { return {{"do", "request"}, {"name", "r" + std::to_string(++requests_)}}; }

  void add_request() {
    Step step = plain_request();
    const bool streams = !now(Live::whole_bodies, 40);
    if (!streams) step["stream"] = false;
    if (now(Live::two_models, 40)) step["model"] = "second";
    if (traits_.is_simulated && now(Live::consumers, 40)) step["as"] = "steward";
    if (traits_.is_simulated && now(Live::consumers, 20)) step["crossed"] = true;
    if (streams && now(Live::leaving, 35)) step["leaves_at"] = dice_.name<fixtures::Cue>();
    if (now(Live::leaving, 20)) step["leaves_after"] = dice_.word({"500ms", "5ms", "15ms"});
    if (now(Live::concurrency, 50)) step["background"] = true;
    add(std::move(step));
  }

  void add_aftermath() {
    if (now(Live::crashes, 30)) add({{"do", "crash"}});
    if (now(Live::downtime, 20)) add({{"do", "crash"}, {"what", "upstream"}});
    if (traits_.is_simulated && now(Live::clock_steps, 30)) add(clock_step(dice_));
    if (now(Live::waits, 60)) {
      add({{"do", "wait"}, {"for", dice_.word({"500ms", "10s", "25s", "40s", "3m", "6m", "58m"})}});
    }
    if (dice_.chance(10)) add({{"do", "restore"}, {"what", "keys"}});
  }

  /// What the relay has learnt shows in the requests that follow. Once every rest is over, each key must
  /// serve.
  void add_calm() {
    add(plain_request());
    add({{"do", "restore"}, {"what", "keys"}});
    add({{"do", "wait"}, {"for", "62m"}});
    add(plain_request());
    add({{"do", "exhaust"}, {"what", "key"}});
    add(plain_request());
  }

  Dice& dice_;
  const runner::Traits& traits_;
  std::set<Live> live_;
  Draft draft_{.kind = scenario::Kind::relay};
  int requests_ = 0;
};

}  // namespace

Draft generate_relay_world(Dice& dice, const runner::Traits& traits) {
  return RelayWorld(dice, traits).generate();
}

}  // namespace quotasim::explore
