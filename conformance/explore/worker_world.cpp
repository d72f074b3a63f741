// Generates the stories of a worker.
#include <algorithm>

#include "conformance/explore/dice.hpp"

namespace quotasim::explore {
namespace {

using history::Party;

BOOST_DEFINE_ENUM_CLASS(Live, stops, edits, recalls, later_input, redelivery, late_events, chats, app, forms,
                        capacity_changes, policy_changes, clock_steps, crashes, codex_kills, lost_messages,
                        store_errors, delays, lasting_faults, effects, slow_runs, look_alikes, metadata,
                        quirks, tampering, lark_refusals, upstream_faults, doubtful_replies, threads)

class WorkerWorld {
 public:
  WorkerWorld(Dice& dice, const runner::Traits& traits)
      : dice_(dice), traits_(traits), live_(dice.swarm<Live>()) {
    for (const Live fault : {Live::app, Live::chats, Live::policy_changes}) {
      if (!traits.has_app) live_.erase(fault);
    }
    if (!traits.is_simulated) live_.erase(Live::clock_steps);
  }

  Draft generate() && {
    if (traits_.has_app) choose_policy();
    for (int quirks = live_.contains(Live::quirks) ? dice_.from(1, 3) : 0; quirks > 0; --quirks) {
      add({{"do", "turn_on"}, {"quirk", dice_.name<fixtures::Quirk>()}});
    }
    // Otherwise a crash of the worker ends its Codex turn at once.
    if (on_codex_ && now(Live::crashes, 35)) add({{"do", "turn_on"}, {"quirk", "slow_exit"}});
    if (now(Live::threads, 60)) add({{"do", "turn_on"}, {"quirk", "threaded_chat"}});
    for (int rounds = dice_.among<int>({1, 1, 1, 2, 2, 3, 4}); rounds > 0; --rounds) add_round();
    add_calm();
    return std::move(draft_);
  }

 private:
  bool now(Live fault, int percent) { return live_.contains(fault) && dice_.chance(percent); }
  void add(Step step) { draft_.steps.push_back(std::move(step)); }
  void add_wait() {
    add({{"do", "wait"},
         {"for", dice_.word({"20s", "20s", "100ms", "2s", "2s", "45s", "70s", "3m", "10m", "2h"})}});
  }

  void choose_policy() {
    on_codex_ = dice_.chance(45);
    on_pool_ = dice_.chance(30);
    if (on_codex_) draft_.given["executor"] = "codex";
    if (on_pool_ || dice_.chance(10)) draft_.given["role"] = "steward";
    if (on_pool_ || (!draft_.given.contains("role") && dice_.chance(20))) {
      draft_.given["steward_api_pool"] = true;
    }
    if (dice_.chance(8)) draft_.given["fallback"] = "pinned";
  }

  /// One request that is likely to run out of quota, and what goes on around it.
  void add_round() {
    const bool runs_out = !dice_.chance(25);
    if (runs_out) add(exhaustion(on_codex_));
    // Then a continuation or a repair waits, and the world has time to change under it.
    if (!on_codex_ && now(Live::capacity_changes, 40)) add(exhaustion(true));
    script_runs();
    if (on_pool_ && now(Live::upstream_faults, 50)) {
      add(dice_.chance(30) ? broken_body(dice_) : spoilt_answer(dice_));
    }
    if (now(Live::lark_refusals, 60)) add(lark_refusal());
    if (now(Live::doubtful_replies, 70)) add_doubtful_reply();
    if (now(Live::lasting_faults, 15)) add_lasting_fault();
    Step request = message();
    for (int faults = dice_.from(0, 3); faults > 0; --faults) add_tied_fault();
    add(std::move(request));
    for (int queued = now(Live::later_input, 30) ? dice_.from(1, 2) : 0; queued > 0; --queued) add(message());
    if (dice_.chance(85)) add_wait();
    if (runs_out && on_codex_ && dice_.chance(80)) {
      add({{"do", "restore"}, {"what", on_pool_ ? "keys" : "subscription"}});
    }
    for (int events = dice_.from(0, 2); events > 0; --events) {
      if (auto step = event()) add(std::move(*step));
      if (dice_.chance(60)) add_wait();
    }
    if (dice_.chance(40)) add({{"do", "restore"}, {"what", "antigravity"}});
  }

  /// Mostly every supply comes back, so that progress can be demanded.
  void add_calm() {
    if (dice_.chance(15)) return;
    add({{"do", "restore"}, {"what", "subscription"}});
    if (on_pool_) add({{"do", "restore"}, {"what", "keys"}});
  }

  Step exhaustion(bool of_codex) {
    if (!of_codex || !on_pool_) {
      return {{"do", "exhaust"}, {"what", of_codex ? "subscription" : "antigravity"}};
    }
    if (dice_.chance(40)) add({{"do", "exhaust"}, {"what", "subscription"}});
    const std::string_view keys = dice_.word({"key", "key", "keys"});
    if (!now(Live::upstream_faults, 70)) {
      return {{"do", "exhaust"}, {"what", keys}, {"by", "response_failed"}};
    }
    return dice_.chance(30) ? refusal_by_status(dice_, keys) : refusal_in_stream(dice_, keys);
  }

  void script_runs() {
    for (const bool for_codex : {on_codex_, true}) {
      Step step{{"do", "next_run"}, {"on", for_codex ? "codex" : "antigravity"}};
      if (now(Live::effects, 60)) step["first"] = dice_.name<fixtures::Prelude>();
      if (now(Live::slow_runs, 60)) step["takes"] = dice_.word({"15s", "3s", "90s", "4m"});
      if (now(Live::look_alikes, 30)) step["error"] = dice_.name<fixtures::RunError>();
      if (now(Live::metadata, 70)) step["metadata"] = dice_.word({"broken", "broken", "valid"});
      if (now(Live::metadata, 5)) step["padding"] = 160'000;
      if (step.size() > 2) add(std::move(step));
    }
  }

  Step lark_refusal() {
    const std::string_view error = dice_.name<fixtures::LarkError>();
    std::string_view call = "reply";
    if (error == "bad_secret") call = "token";
    if (error == "rate_limit" || error == "no_permission") call = dice_.word({"reply", "read", "list"});
    return {
        {"do", "refuse"}, {"what", call}, {"with", error}, {"for", dice_.word({"0s", "30s", "3m", "70m"})}};
  }

  /// A post whose result the worker cannot know, perhaps until its uuid has lapsed.
  void add_doubtful_reply() {
    const scenario::Point point{Party::lark,
                                dice_.chance(35) ? fixtures::Side::before : fixtures::Side::after, "reply",
                                dice_.from(1, 2)};
    add(dice_.chance(50) ? Step{{"do", "crash"}, {"for", "2h"}} : Step{{"do", "fail"}});
    draft_.steps.back()["at"] = encode(point);
    if (dice_.chance(25)) add({{"do", "refuse"}, {"what", "list"}, {"with", "rate_limit"}, {"for", "2m"}});
  }

  void add_lasting_fault() {
    const auto [party, operation] =
        dice_.among<std::pair<Party, const char*>>({{Party::lark, "list"},
                                                    {Party::codex, "account/rateLimits/read"},
                                                    {Party::codex, "thread/read"},
                                                    {Party::pool, "capacity"},
                                                    {Party::antigravity, "GetCascadeTrajectorySteps"}});
    add(dice_.chance(50) ? Step{{"do", "delay"}, {"for", "130s"}} : Step{{"do", "fail"}});
    draft_.steps.back()["at"] = encode({party, fixtures::Side::after, operation, std::nullopt});
  }

  void place(Step& step) {
    const std::string_view chat = now(Live::chats, 45) ? dice_.word({"group", "other"}) : "main";
    if (chat != "main") step["in"] = chat;
    if (chat != "group" && now(Live::app, 50)) {
      step["via"] = "app";
    } else if (now(Live::late_events, 40)) {
      step["late"] = dice_.word({"5s", "50s", "5m"});
    }
  }

  Step message() {
    const std::string name = "m" + std::to_string(++messages_);
    Step step{{"do", "send"}, {"name", name}};
    place(step);
    if (now(Live::forms, 30)) {
      step["as"] = step.contains("via") ? "command" : dice_.word({"attachment", "command"});
    }
    if (!step.contains("via")) lark_messages_.push_back(name);
    return step;
  }

  std::optional<Live> some_live(std::vector<Live> faults) {
    std::erase_if(faults, [&](Live fault) { return !live_.contains(fault); });
    return faults.empty() ? std::nullopt : std::optional(dice_.among(faults));
  }

  /// Something that can happen at any moment. Nothing, if no such fault is live.
  std::optional<Step> event() {
    const auto fault =
        some_live({Live::stops, Live::edits, Live::recalls, Live::later_input, Live::redelivery,
                   Live::capacity_changes, Live::policy_changes, Live::clock_steps, Live::crashes,
                   Live::crashes, Live::codex_kills, Live::tampering});
    if (!fault) return std::nullopt;
    switch (*fault) {
      case Live::stops: {
        Step stop{{"do", "stop"}};
        place(stop);
        return stop;
      }
      case Live::later_input: return message();
      case Live::capacity_changes:
        return dice_.chance(35) ? Step{{"do", "restore"}, {"what", "subscription"}} : exhaustion(true);
      case Live::policy_changes: return policy_change();
      case Live::clock_steps: return clock_step(dice_);
      case Live::crashes:
        return Step{{"do", "crash"}, {"for", dice_.word({"100ms", "100ms", "30s", "3m", "2h"})}};
      case Live::codex_kills: return Step{{"do", "crash"}, {"what", "codex"}};
      case Live::tampering: return Step{{"do", "tamper"}, {"how", dice_.name<fixtures::Tampering>()}};
      default: return change_of_message(*fault);
    }
  }

  std::optional<Step> change_of_message(Live fault) {
    if (lark_messages_.empty()) return std::nullopt;
    const std::string& name = dice_.chance(25) ? dice_.among(lark_messages_) : lark_messages_.back();
    if (fault != Live::recalls) {
      return Step{{"do", fault == Live::edits ? "edit" : "redeliver"}, {"message", name}};
    }
    Step recall{{"do", "recall"}, {"message", name}};
    if (now(Live::late_events, 50)) recall["late"] = "5m";
    return recall;
  }

  Step policy_change() {
    const std::string_view key = dice_.word(
        {"fallback", "fallback", "executor", "role", "steward_api_pool", "owner_allowed", "rebound"});
    Step step{{"do", "policy"}};
    if (key == "fallback") step[key] = dice_.word({"pinned", "pinned", "flexible"});
    if (key == "executor") step[key] = dice_.name<history::Executor>();
    if (key == "role") step[key] = dice_.word({"steward", "ordinary"});
    if (!step.contains(key)) step[key] = dice_.chance(key == "owner_allowed" ? 20 : 70);
    return step;
  }

  /// Mostly a point that this world's requests come to, and above all one on the way to a dispatch.
  scenario::Point some_point() {
    std::vector<scenario::Point> points;
    for (const scenario::Point& point : aimed_points(scenario::Kind::worker, traits_)) {
      const bool is_far_off = (point.party == Party::antigravity && on_codex_) ||
                              (!on_pool_ && (point.party == Party::pool || point.party == Party::upstream));
      constexpr std::array<std::string_view, 7> decisive{"reserve",
                                                         "dispatch",
                                                         "outcome",
                                                         "thread/start",
                                                         "turn/start",
                                                         "SendUserCascadeMessage",
                                                         "account/rateLimits/read"};
      const std::size_t weight = std::ranges::count(decisive, point.operation) != 0 ? 12 : 4;
      points.insert(points.end(), is_far_off ? 1 : weight, point);
    }
    scenario::Point point = dice_.among(points);
    point.occurrence =
        point.operation.starts_with("GetCascade") ? dice_.from(1, 9) : dice_.among<int>({1, 1, 1, 2, 2, 3});
    return point;
  }

  void add_tied_fault() {
    const scenario::Point point = some_point();
    std::optional<Step> step;
    if (now(point.is_transaction() ? Live::store_errors : Live::lost_messages, 35)) {
      step = Step{{"do", "fail"}};
    } else if (now(Live::delays, 35)) {
      // A policy that the App has given up on would come in at a time that nothing records.
      step = Step{{"do", "delay"},
                  {"for", point.operation == "policy" ? "2s" : dice_.word({"2s", "12ms", "25s", "130s"})}};
    } else {
      step = event();
    }
    if (!step) return;
    (*step)["at"] = encode(point);
    add(std::move(*step));
  }

  Dice& dice_;
  const runner::Traits& traits_;
  std::set<Live> live_;
  Draft draft_{.kind = scenario::Kind::worker};
  bool on_codex_ = false;
  bool on_pool_ = false;
  int messages_ = 0;
  std::vector<std::string> lark_messages_;
};

}  // namespace

Draft generate_worker_world(Dice& dice, const runner::Traits& traits) {
  return WorkerWorld(dice, traits).generate();
}

}  // namespace quotasim::explore
