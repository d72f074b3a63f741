#include "conformance/runner/story.hpp"

#include <algorithm>

#include "conformance/rules/rules.hpp"
#include "conformance/runner/stage.hpp"
#include "conformance/runner/tied_steps.hpp"

namespace quotasim::runner {
namespace {

using namespace std::chrono_literals;
using fixtures::Side;
using history::DisruptionKind;
using history::Party;
using io::Task;
namespace steps = scenario;

/// More than this is not just a slow network.
constexpr io::Duration bearable_delay = 10s;
/// Word of capacity is good for 120 s.
constexpr io::Duration bearable_capacity_delay = 110s;

bool is_before_arrival(const std::optional<scenario::Point>& point) {
  return point && point->side == Side::before &&
         (point->operation == "SendUserCascadeMessage" || point->operation == "turn/start");
}

/// What a step puts in a worker's way for good, whether or not the worker ever comes to its point.
std::optional<history::Obstacle> obstacle_of(const scenario::Step& step, const scenario::Point& point) {
  if (point.occurrence) return std::nullopt;
  const bool of_capacity = point.party == Party::pool || point.operation == "account/rateLimits/read";
  const io::Duration bearable = of_capacity ? bearable_capacity_delay : bearable_delay;
  const auto* delay = std::get_if<steps::Delay>(&step.action);
  if (delay != nullptr && delay->duration < bearable) return std::nullopt;
  return of_capacity ? history::Obstacle::capacity_unknowable : history::Obstacle::lasting_fault;
}

class Story : io::Pinned {
 public:
  Story(const scenario::Scenario& scenario, const Traits& traits, Driver& driver, history::History& history)
      : scenario_(scenario),
        traits_(traits),
        driver_(driver),
        clock_(driver.host(Party::runner).clock),
        recorder_(clock_, history),
        policy_(scenario.policy),
        tied_steps_(clock_, scenario.steps, [this](std::size_t step) { return perform(step); }),
        stage_(driver, traits, scenario.kind, recorder_, tied_steps_),
        surroundings_(stage_.surroundings([this] { return stalling(); })),
        restart_(clock_) {}

  ~Story() {
    tied_steps_.cancel();
    restart_.cancel();
    driver_.shut_down();
  }

  Task<> play() {
    co_await driver_.start(surroundings_);
    if (is_about_worker()) co_await set_first_policy();
    for (std::size_t step = 0; step < scenario_.steps.size(); ++step) {
      if (const auto& point = scenario_.steps[step].at) {
        arm(step, *point);
        continue;
      }
      while (down_) co_await driver_.advance(100ms);
      co_await perform(step);
      if (std::holds_alternative<steps::Wait>(scenario_.steps[step].action)) {
        co_await read_app(Reading::open_requests);
      }
    }
    co_await wind_down();
  }

 private:
  enum class Reading : std::uint8_t { open_requests, all_requests };

  bool is_about_worker() const { return scenario_.kind == scenario::Kind::worker; }
  Stage::Office& office() { return stage_.office(); }
  void record(history::Fact&& fact) { recorder_.record(Party::runner, std::move(fact)); }

  Task<> set_first_policy() {
    if (!traits_.has_app) co_return record(history::PolicyChanged{policy_, true});
    const bool acknowledged = co_await office().app.set_policy(policy_);
    if (!acknowledged) throw SubjectUnusable("its App did not accept PUT /app/policy");
  }

  Task<> wind_down() {
    do {
      const io::Duration rest = is_about_worker() ? calm_since_ + calm_length_ - recorder_.now() : 0s;
      co_await driver_.advance(std::max<io::Duration>(rest, 50ms));
    } while (down_ || tied_steps_.busy() ||
             (is_about_worker() && recorder_.now() < calm_since_ + calm_length_));
    co_await read_app(Reading::all_requests);
    if (is_about_worker()) co_return record(history::CalmEnded{calm_since_});
    std::vector<history::Residue> left_behind = co_await driver_.residue();
    for (history::Residue& residue : left_behind) recorder_.record(Party::relay, std::move(residue));
  }

  Task<> read_app(Reading reading) {
    if (!is_about_worker() || !traits_.has_app) co_return;
    for (const scenario::Step& step : scenario_.steps) {
      const auto* send = std::get_if<steps::Send>(&step.action);
      if (send == nullptr || step.verb != "send") continue;
      if (reading == Reading::open_requests && office().app.has_closed(send->name)) continue;
      const std::string id = id_of(*send);
      if (!id.empty() && was_acknowledged(send->name)) co_await office().app.read(send->name, id);
    }
  }

  std::string id_of(const steps::Send& send) {
    return send.via == history::Channel::app ? office().app.id_of(send.name) : office().lark.id_of(send.name);
  }

  bool was_acknowledged(const history::Marker& message) const {
    return !!recorder_.history().first(&history::MessageAcknowledged::message, message);
  }

  bool stalling() const {
    const history::History& history = recorder_.history();
    return delays_ > 0 || std::ranges::any_of(history.all<history::RunStarted>(), [&](const auto& start) {
             return recorder_.now() - start.at > 1s && !history.first(&history::RunEnded::run, start->run);
           });
  }

  void arm(std::size_t index, const scenario::Point& point) {
    const scenario::Step& step = scenario_.steps[index];
    tied_steps_.arm(index);
    if (const auto* delay = std::get_if<steps::Delay>(&step.action)) {
      // One request can come to a point once for each key.
      stage_.client().allow_extra(delay->duration * std::ssize(traits_.keys));
    }
    if (const auto obstacle = obstacle_of(step, point)) record(history::ObstacleChanged{*obstacle});
  }

  Task<> perform(std::size_t index) {
    const scenario::Step& step = scenario_.steps[index];
    const auto start = [&](const auto& action) { return act(action, index); };
    const bool fired = co_await std::visit(start, step.action);
    if (fired) record(history::StepFired{index});
    const bool disturbs =
        step.at ? step.at->occurrence.has_value() : !std::holds_alternative<steps::Wait>(step.action);
    if (disturbs) calm_since_ = recorder_.now();
  }

  // Each action says whether its step has fired. One that lies in wait inside a fake fires there, later.

  Task<bool> act(const steps::Send& send, std::size_t /*step*/) {
    if (send.via == history::Channel::app) {
      co_await office().app.write(send.name, send.text);
    } else {
      co_await office().lark.write(send.name, send.text);
    }
    co_return true;
  }

  Task<bool> act(const steps::Edit& edit, std::size_t /*step*/) {
    co_return office().lark.edit(edit.message);
  }
  Task<bool> act(const steps::Recall& recall, std::size_t /*step*/) {
    return office().lark.recall(recall.message);
  }
  Task<bool> act(const steps::Redeliver& again, std::size_t /*step*/) {
    return office().lark.redeliver(again.message);
  }
  Task<bool> act(const steps::Revert& /*revert*/, std::size_t step) {
    record_disruption(DisruptionKind::revert, step);
    co_return office().antigravity.revert();
  }

  Task<bool> act(const steps::ChangePolicy& change, std::size_t /*step*/) {
    policy_ = change.applied_to(policy_);
    return office().app.set_policy(policy_);
  }

  Task<bool> act(const steps::Request& request, std::size_t /*step*/) {
    history::ClientAsked question{.request = request.name, .crossed = request.crossed};
    std::string path = request.crossed ? "/steward/v1/responses" : "/v1/responses";
    co_await stage_.client().ask(std::move(question), std::move(path));
    co_return true;
  }

  Task<bool> act(const steps::Exhaust& exhaust, std::size_t step) {
    fixtures::KeyFault fault = exhaust.fault;
    fault.step = step;
    switch (exhaust.supply) {
      case steps::Supply::antigravity: office().antigravity.model().exhaust(step); break;
      case steps::Supply::key: stage_.upstream().exhaust_next_key(fault); break;
      case steps::Supply::other_keys: stage_.upstream().exhaust_keys(fault, true); break;
      case steps::Supply::keys: stage_.upstream().exhaust_keys(fault, false); break;
      case steps::Supply::subscription:
        // This one counts even if no run meets it: a worker may well find it out by asking.
        office().codex.subscription().exhaust(std::nullopt);
        record(history::ObstacleChanged{history::Obstacle::subscription_spent, true});
        co_return true;
    }
    co_return false;
  }

  Task<bool> act(const steps::Restore& restore, std::size_t /*step*/) {
    if (restore.supply == steps::Supply::antigravity) office().antigravity.model().restore();
    if (restore.supply == steps::Supply::keys) stage_.upstream().restore_keys();
    if (restore.supply == steps::Supply::subscription) {
      office().codex.subscription().restore();
      record(history::ObstacleChanged{history::Obstacle::subscription_spent, false});
    }
    co_return true;
  }

  Task<bool> act(const steps::NextRun& run, std::size_t step) {
    fixtures::RunScript script = run.script;
    script.step = step;
    calm_length_ += script.takes;
    (run.on == history::Executor::codex ? office().codex.subscription() : office().antigravity.model())
        .script(script);
    co_return false;
  }

  Task<bool> act(const steps::NextAnswer& answer, std::size_t step) {
    stage_.upstream().spoil_next_answer(step, answer.fault);
    co_return false;
  }

  Task<bool> act(const steps::TurnOn& turn_on, std::size_t /*step*/) {
    if (turn_on.quirk == fixtures::Quirk::recalled_read_fails) {
      office().lark.api().fail_reads_of_recalled();
    } else if (turn_on.quirk == fixtures::Quirk::threaded_chat) {
      office().lark.open_thread();
    } else {
      office().antigravity.turn_on(turn_on.quirk);
    }
    co_return true;
  }

  Task<bool> act(const steps::Wait& wait, std::size_t /*step*/) {
    co_await driver_.advance(wait.duration);
    co_return true;
  }

  Task<bool> act(const steps::Crash& crash, std::size_t step) {
    if (std::exchange(down_, true)) co_return false;
    record_disruption(DisruptionKind::crash, step);
    driver_.crash();
    restart_.spawn(restart_after(crash.down_for));
    if (!scenario_.steps[step].at) co_await driver_.advance(crash.down_for);
    co_return true;
  }

  Task<> restart_after(io::Duration downtime) {
    co_await clock_.sleep(downtime);
    co_await driver_.start(surroundings_);
    recorder_.record(is_about_worker() ? Party::worker : Party::relay, history::Restarted{});
    calm_since_ = recorder_.now();
    down_ = false;
  }

  Task<bool> act(const steps::Delay& delay, std::size_t step) {
    record(history::StepFired{step});
    // To its sender, a turn that is this late is as good as lost.
    if (delay.duration >= bearable_delay && is_before_arrival(scenario_.steps[step].at)) {
      record_disruption(DisruptionKind::lost_message, step);
    }
    if (scenario_.steps[step].at.value().is_transaction()) record(history::SubjectPaused{delay.duration});
    ++delays_;
    co_await clock_.sleep(delay.duration);
    --delays_;
    co_return false;
  }

  Task<bool> act(const steps::Fail& /*fail*/, std::size_t step) {
    const bool in_store = scenario_.steps[step].at.value().is_transaction();
    record_disruption(in_store ? DisruptionKind::store_error : DisruptionKind::lost_message, step);
    co_return true;
  }

  void record_disruption(DisruptionKind kind, std::size_t step) {
    const std::optional<scenario::Point>& point = scenario_.steps[step].at;
    const bool after_commit = point && point->operation == "dispatch" && point->side == Side::after;

    record(history::Disruption{.kind = kind, .at_dispatch = after_commit || is_before_arrival(point)});
  }

  const scenario::Scenario& scenario_;
  const Traits& traits_;
  Driver& driver_;
  io::Clock& clock_;
  fixtures::Recorder recorder_;
  history::Policy policy_;

  history::Time calm_since_{};
  /// It grows by the time that runs are scripted to take.
  io::Duration calm_length_ = rules::calm_length;
  bool down_ = false;
  int delays_ = 0;
  TiedSteps tied_steps_;
  Stage stage_;
  Surroundings surroundings_;
  io::TaskGroup restart_;
};

}  // namespace

void play(const scenario::Scenario& scenario, const Traits& traits, Driver& driver,
          history::History& history) {
  Story story(scenario, traits, driver, history);
  driver.run(story.play());
}

}  // namespace quotasim::runner
