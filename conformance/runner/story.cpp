#include "conformance/runner/story.hpp"

#include <algorithm>

#include "conformance/rules/rules.hpp"
#include "conformance/runner/office_steps.hpp"
#include "recovery/io/race.hpp"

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

class Story final : public Improvisation {
 public:
  Story(const scenario::Scenario& scenario, const Traits& traits, Driver& driver, history::History& history)
      : scenario_(scenario),
        traits_(traits),
        driver_(driver),
        clock_(driver.host(Party::runner).clock),
        recorder_(clock_, history, traits.is_load_test),
        tied_steps_(clock_, scenario.steps, [this](std::size_t step) { return perform(step); }),
        stage_(driver, traits, scenario, recorder_, tied_steps_),
        office_steps_(scenario, stage_, recorder_),
        surroundings_(stage_.surroundings([this] { return stalling(); })),
        restart_(clock_),
        clients_(clock_) {}

  ~Story() override {
    tied_steps_.cancel();
    restart_.cancel();
    clients_.cancel();
    driver_.shut_down();
  }

  Task<> play(Trail* trail) {
    co_await driver_.start(surroundings_);
    if (is_about_worker()) co_await set_first_policy();
    if (trail != nullptr) tied_steps_.keep_trail(*trail, history());
    for (std::size_t step = 0; step < scenario_.steps.size(); ++step) co_await take(step);
    co_await wind_down();
  }

  const Surroundings& surroundings() const override { return surroundings_; }

  Task<> take(std::size_t step) override {
    if (const auto& point = scenario_.steps[step].at) co_return arm(step, *point);
    co_await pass_time_while([this] { return down_; });
    co_await perform(step);
    if (std::holds_alternative<steps::Wait>(scenario_.steps[step].action)) {
      co_await read_app(OfficeSteps::Reading::open_requests);
    }
  }

 private:
  using Condition = std::function<bool()>;

  bool is_about_worker() const { return scenario_.kind == scenario::Kind::worker; }
  Stage::Office& office() { return stage_.office(); }
  const history::History& history() const { return recorder_.history(); }
  void record(history::Fact&& fact) { recorder_.record(Party::runner, std::move(fact)); }

  Task<> set_first_policy() {
    if (!traits_.has_app) co_return record(history::PolicyChanged{scenario_.policy, true});
    const bool acknowledged = co_await office().app.set_policy(scenario_.policy);
    if (!acknowledged) throw SubjectUnusable("its App did not accept PUT /app/policy");
  }

  Task<> wind_down() {
    const Condition has_open_request = [this] {
      return history().all<history::ClientAsked>().size() > history().all<history::ClientEnded>().size();
    };
    co_await pass_time_while(has_open_request);
    if (!is_about_worker()) {
      // Long enough to see whether the relay drops the calls of clients that have left.
      const Condition has_open_call = [this] {
        return history().all<history::UpstreamCalled>().size() >
               history().all<history::UpstreamEnded>().size();
      };
      co_await io::within(clock_, rules::cancel_grace + 1s, pass_time_while(has_open_call));
    }
    io::Duration pause = 50ms;
    do {
      co_await driver_.advance(std::max(calm_left(), pause));
      pause = std::min<io::Duration>(2 * pause, 10s);
    } while (down_ || tied_steps_.busy() || !clients_.empty() || calm_left() > 0s);
    co_await read_app(OfficeSteps::Reading::all_requests);
    if (is_about_worker()) co_return record(history::CalmEnded{calm_since_});
    std::vector<history::Residue> left_behind = co_await driver_.residue();
    for (history::Residue& residue : left_behind) recorder_.record(Party::relay, std::move(residue));
  }

  io::Duration calm_left() {
    if (!is_about_worker()) return 0s;
    const history::Time undisturbed = std::max(calm_since_, office().lark.api().refuses_until());
    return undisturbed + scenario_.calm.value_or(rules::calm_length) + office_steps_.aftermath() +
           time_set_back_ - recorder_.now();
  }

  Task<> read_app(OfficeSteps::Reading reading) {
    if (is_about_worker() && traits_.has_app) co_await office_steps_.read_app(reading);
  }

  Task<> wait_while(Condition condition) {
    while (condition()) co_await recorder_.news();
  }

  Task<> pass_time_while(Condition condition) {
    co_await io::unless(driver_.idle(), wait_while(std::move(condition)));
  }

  bool upstream_is_silent() const {
    return std::ranges::any_of(history().all<history::UpstreamPauses>(), [&](const auto& pause) {
      return recorder_.now() < pause.at + pause->length &&
             !history().first(&history::UpstreamEnded::call, pause->call);
    });
  }

  bool stalling() const {
    return delays_ > 0 || upstream_is_silent() ||
           std::ranges::any_of(history().all<history::RunStarted>(), [&](const auto& start) {
             return recorder_.now() - start.at > 1s && !history().first(&history::RunEnded::run, start->run);
           });
  }

  void arm(std::size_t index, const scenario::Point& point) {
    const scenario::Step& step = scenario_.steps[index];
    tied_steps_.arm(index);
    if (const auto* delay = std::get_if<steps::Delay>(&step.action);
        delay != nullptr && point.is_transaction()) {
      // One request can come to a point once for each key.
      stage_.client().allow_extra(delay->duration * std::ssize(traits_.keys));
    }
    if (const auto obstacle = obstacle_of(step, point)) record(history::ObstacleChanged{*obstacle});
  }

  Task<> perform(std::size_t index) {
    const scenario::Step& step = scenario_.steps[index];
    const auto start = [&](const auto& action) {
      if constexpr (requires { office_steps_.act(action, index); }) {
        return office_steps_.act(action, index);
      } else {
        return act(action, index);
      }
    };
    const bool fired = co_await std::visit(start, step.action);
    if (fired) record(history::StepFired{index});
    const bool disturbs =
        step.at ? step.at->occurrence.has_value() : !std::holds_alternative<steps::Wait>(step.action);
    if (disturbs) calm_since_ = recorder_.now();
  }

  // Each action says whether its step has fired. One that lies in wait inside a fake fires there, later.

  Task<bool> act(const steps::Request& request, std::size_t step) {
    clients_.spawn(stage_.client().ask(request));
    const Condition is_under_way = [&] {
      const bool is_upstream =
          request.in_background && history().first(&history::UpstreamCalled::request, request.name);
      return !is_upstream && !history().first(&history::ClientEnded::request, request.name);
    };
    // Only the story's own line may move the clock.
    if (!scenario_.steps[step].at) co_await pass_time_while(is_under_way);
    co_await wait_while(is_under_way);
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

  Task<bool> act(const steps::NextAnswer& answer, std::size_t step) {
    fixtures::AnswerScript script = answer.script;
    script.step = step;
    stage_.upstream().spoil_next_answer(script);
    co_return false;
  }

  Task<bool> act(const steps::BreakBody& plan, std::size_t step) {
    fixtures::BodyBreak where = plan.where;
    where.step = step;
    stage_.upstream().break_body(where);
    co_return false;
  }

  Task<bool> act(const steps::SetClock& change, std::size_t step) {
    driver_.set_clock_by(change.by);
    record(history::ClockSet{change.by});
    record_disruption(DisruptionKind::clock_step, step);
    time_set_back_ += std::max<io::Duration>(-change.by, 0s);
    co_return true;
  }

  Task<bool> act(const steps::Wait& wait, std::size_t /*step*/) {
    co_await driver_.advance(wait.duration);
    co_return true;
  }

  Task<bool> act(const steps::Crash& crash, std::size_t step) {
    if (crash.victim == steps::Victim::upstream) co_return stage_.upstream().go_down(crash.down_for);
    if (crash.victim == steps::Victim::codex) co_return co_await kill_codex(step);
    const std::optional<scenario::Point>& point = scenario_.steps[step].at;
    // Held at a transaction, it may have died there of another crash.
    if (down_ && !(point && point->is_transaction())) co_return false;
    record_disruption(DisruptionKind::crash, step);
    if (std::exchange(down_, true)) co_return true;
    driver_.crash();
    restart_.spawn(restart_after(crash.down_for));
    if (!point) co_await driver_.advance(crash.down_for);
    co_return true;
  }

  Task<bool> kill_codex(std::size_t step) {
    const std::optional<scenario::Point>& point = scenario_.steps[step].at;
    // After turn/start too, since Codex may keep a turn and lose its input.
    record(history::Disruption{.kind = DisruptionKind::crash_of_codex,
                               .at_dispatch = point && point->operation == "turn/start"});
    const bool killed = office().codex.kill_processes();
    co_await clock_.sleep(1us);
    co_return killed;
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
    record(history::OperationDelayed{delay.duration, scenario_.steps[step].at.value().is_transaction()});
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
  history::Time calm_since_{};
  /// What was due by the old clock is due this much later.
  io::Duration time_set_back_{};
  bool down_ = false;
  int delays_ = 0;
  TiedSteps tied_steps_;
  Stage stage_;
  OfficeSteps office_steps_;
  Surroundings surroundings_;
  io::TaskGroup restart_;
  io::TaskGroup clients_;
};

}  // namespace

void play(const scenario::Scenario& scenario, const Traits& traits, Driver& driver, history::History& history,
          Trail* trail) {
  Story story(scenario, traits, driver, history);
  driver.run(story.play(trail));
}

std::unique_ptr<Improvisation> improvise(const scenario::Scenario& scenario, const Traits& traits,
                                         Driver& driver, history::History& history) {
  return std::make_unique<Story>(scenario, traits, driver, history);
}

}  // namespace quotasim::runner
