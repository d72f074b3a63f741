#include "conformance/runner/runner.hpp"

#include <fmt/core.h>

#include "conformance/rules/requests.hpp"
#include "conformance/runner/expectations.hpp"
#include "conformance/runner/narration.hpp"
#include "conformance/runner/story.hpp"
#include "recovery/io/names.hpp"
#include "reports/timeline.hpp"

namespace quotasim::runner {
namespace {

using history::History;
using reports::Finding;
using reports::RunResult;
using reports::Verdict;
using scenario::Kind;
using scenario::Scenario;

constexpr std::size_t output_kept = 16'384;

std::string reason_listed_for(const RunResult& result, const Scenario& scenario, const Traits& traits) {
  for (const KnownFailure& known : traits.known_failures) {
    const auto is_listed = [&](const Finding& found) {
      return known.rules.empty() || known.rules.contains(found.rule);
    };
    if (known.scenarios.contains(scenario.name) && known.api.value_or(scenario.api) == scenario.api &&
        std::ranges::all_of(result.violations, is_listed)) {
      return known.reason;
    }
  }
  return "";
}

/// One scenario on one subject, from its start to its result.
class Hearing {
 public:
  Hearing(const Scenario& scenario, Subject& subject, const Options& options)
      : scenario_(scenario), subject_(subject), options_(options) {
    result_ = {.scenario = scenario.name,
               .title = scenario.title,
               .api = scenario.kind == Kind::relay ? std::string(io::name_of(scenario.api)) : "",
               .replay = {"quotasim", "run", scenario.file.empty() ? scenario.name : scenario.file.string(),
                          "--subject", traits_.argument}};
    std::vector<std::string>& replay = result_.replay;
    if (!traits_.revision.empty()) replay.insert(replay.end(), {"--rev", traits_.revision});
    if (traits_.is_simulated) replay.insert(replay.end(), {"--seed", std::to_string(seed_)});
    if (traits_.waits_for_real) replay.emplace_back("--wait-for-real");
    if (!result_.api.empty()) replay.insert(replay.end(), {"--api", result_.api});
  }

  Trial hold() && {
    try {
      if (const auto lacking = subject_.lacks(scenario_)) throw Unsupported(*lacking);
      subject_.prepare();
      play_out(scenario_, trial_.history, options_.keep_trail ? &trial_.trail : nullptr);
      judge();
    } catch (const Unsupported& lacking) {
      result_.verdict = Verdict::skipped;
      result_.reason = lacking.what();
      return std::move(trial_);
    } catch (const NoVerdict& trouble) {
      result_.reason = masked(trouble.what(), traits_.secrets);
      trial_.broke_down = true;
    }
    conclude();
    return std::move(trial_);
  }

 private:
  void play_out(const Scenario& story, History& history, Trail* trail) {
    const std::unique_ptr<Driver> driver = subject_.drive(story, seed_, options_.process);
    const auto keep_output = [&] {
      if (&story != &scenario_) return;
      const std::string output = masked(driver->output(), traits_.secrets);
      result_.output = output.substr(output.size() - std::min(output.size(), output_kept));
    };
    try {
      play(story, traits_, *driver, history, trail);
    } catch (const NoVerdict&) {
      keep_output();
      throw;
    }
    keep_output();
  }

  void judge() {
    const History& history = trial_.history;
    apply_rules(history);
    result_.reason = what_was_missed();
    // They are about the story as written, so they say nothing once a step of it was missed.
    // The built-in ones describe the library, and would be noise for any other subject. A user's own are not.
    if ((traits_.exact || (!scenario_.file.empty() && !traits_.is_baseline)) && result_.reason.empty()) {
      for (const scenario::Expectation& expected : scenario_.expectations) {
        add_findings(traits_.exact ? result_.violations : result_.notes,
                     {.rule = std::string(reports::expectation_rule)}, check_expectation(expected, history),
                     history);
      }
    }
    for (const auto& written : history.all<history::MessageWritten>()) {
      const auto read = rules::last_reading(history, written->message);
      if (read && !read->hold.empty()) {
        result_.holds.push_back(
            {.request = written->message.name, .reason = masked(read->hold, traits_.secrets)});
      }
    }
    if (scenario_.has_control() && !traits_.is_baseline &&
        traits_.promises.contains(rules::eventual_recovery_rule) && result_.violations.empty() &&
        result_.reason.empty()) {
      run_control();
    }
  }

  void add_findings(std::vector<Finding>& findings, const Finding& kind, const rules::Breaches& breaches,
                    const History& history) {
    for (const rules::Breach& breach : breaches) {
      Finding& finding = findings.emplace_back(kind);
      finding.message = masked(breach.message, traits_.secrets);
      for (const history::Index index : breach.evidence) {
        finding.evidence.push_back(moment_of(history.events()[index], traits_.secrets));
        if (&findings == &result_.violations) marked_.insert(index);
      }
    }
  }

  void apply_rules(const History& history) {
    for (const rules::Rule& rule : rules::all_rules()) {
      if (!applies_to(rule, scenario_.kind)) continue;
      if (rule.force == rules::Force::exact && !traits_.exact) continue;
      const rules::Breaches breaches = rule.check(history);
      if (breaches.empty() || (&history == &control_ && rule.name == rules::eventual_recovery_rule)) continue;
      const bool binds = rule.force != rules::Force::promise || traits_.promises.contains(rule.name);
      if (!binds && &history == &control_) continue;
      if (binds) shown_ = &history;
      add_findings(binds ? result_.violations : result_.notes,
                   {.rule = std::string(rule.name), .demand = std::string(rule.summary)}, breaches, history);
    }
  }

  /// Why the run shows less than its story meant to, if it does.
  std::string what_was_missed() {
    const History& history = trial_.history;
    for (std::size_t index = 0; index < scenario_.steps.size(); ++index) {
      const scenario::Step& step = scenario_.steps[index];
      if (traits_.is_baseline && step.unreached_by_baseline) continue;
      if (!history.first(&history::StepFired::step, index)) {
        // The catalogue aims its faults at the library's way of working, and another program may have its
        // own.
        goes_another_way_ = !traits_.is_simulated && !traits_.exact && scenario_.file.empty();
        return goes_another_way_ ? "it never comes to where one of the story's faults waits"
                                 : fmt::format(R"(step {} ("{}") never fired)", index + 1, step.verb);
      }
      const auto* send = std::get_if<scenario::Send>(&step.action);
      if (send != nullptr && !history.first(&history::MessageAcknowledged::message, send->name)) {
        return fmt::format(R"(the message of step {} ("{}") was never acknowledged)", index + 1, step.verb);
      }
    }
    const bool exercised = scenario_.kind == Kind::worker ||
                           !history.all<history::UpstreamCalled>().empty() ||
                           history.first(&history::ClientAsked::crossed, true);
    return exercised ? "" : "no request reached upstream";
  }

  /// A subject that never recovers anything would pass every held scenario. The control shows that this one
  /// would have recovered, but for the block.
  void run_control() {
    const Scenario control = scenario_.control();
    play_out(control, control_, nullptr);
    result_.control_recovered =
        std::ranges::all_of(control.expectations, [&](const scenario::Expectation& expected) {
          return rules::is_answered(control_, expected.request);
        });
    if (result_.control_recovered == false) {
      result_.reason = "the control, which is the story without its blocking step, was not recovered either";
      shown_ = &control_;
    }
    apply_rules(control_);
    for (Finding& violation : result_.violations) violation.message.insert(0, "in the control, ");
  }

  void conclude() {
    if (!result_.violations.empty()) {
      result_.verdict = Verdict::fail;
      result_.reason.clear();
    } else if (!result_.reason.empty()) {
      result_.verdict = goes_another_way_ ? Verdict::skipped : Verdict::inconclusive;
    }
    if (result_.reason.empty()) result_.known_failure = reason_listed_for(result_, scenario_, traits_);
    result_.trace_hash = trial_.history.trace_hash();
    if (!options_.keep_trace && !options_.keep_timeline) return;
    const std::vector<std::string> texts = texts_of(*shown_, traits_.secrets);
    if (options_.keep_trace) result_.trace = trace_of(*shown_, texts);
    if (!options_.keep_timeline) return;
    result_.timeline = reports::pack_timeline(
        *shown_, texts, marked_,
        scenario_.kind == Kind::relay ? history::Party::relay : history::Party::worker);
  }

  const Scenario& scenario_;
  Subject& subject_;
  const Options& options_;
  const Traits& traits_ = subject_.traits();
  std::uint64_t seed_ = options_.seed.value_or(scenario_.seed.value_or(1));
  Trial trial_;
  RunResult& result_ = trial_.result;
  History control_;
  /// The history that explains the verdict, and its events that prove a violation.
  const History* shown_ = &trial_.history;
  std::set<history::Index> marked_;
  bool goes_another_way_ = false;
};

}  // namespace

RunResult run_scenario(const Scenario& scenario, Subject& subject, const Options& options) {
  return try_scenario(scenario, subject, options).result;
}

Trial try_scenario(const Scenario& scenario, Subject& subject, const Options& options) {
  return Hearing(scenario, subject, options).hold();
}

}  // namespace quotasim::runner
