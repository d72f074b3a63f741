#include "conformance/runner/runner.hpp"

#include <fmt/core.h>

#include "conformance/rules/requests.hpp"
#include "conformance/runner/expectations.hpp"
#include "conformance/runner/story.hpp"
#include "recovery/io/names.hpp"

namespace quotasim::runner {
namespace {

using history::History;
using reports::RunResult;
using reports::Verdict;
using scenario::Scenario;

reports::Moment moment_of(const history::Event& event) {
  return {.at = event.at, .party = event.party, .text = history::describe(event)};
}

void add_findings(std::vector<reports::Finding>& findings, std::string_view rule,
                  const rules::Breaches& breaches, const History& history) {
  for (const rules::Breach& breach : breaches) {
    reports::Finding& finding = findings.emplace_back(std::string(rule), breach.message);
    for (const history::Index index : breach.evidence) {
      finding.evidence.push_back(moment_of(history.events()[index]));
    }
  }
}

void apply_rules(const Scenario& scenario, const Traits& traits, const History& history, RunResult& result) {
  for (const rules::Rule& rule : rules::all_rules()) {
    if (!(scenario.kind == scenario::Kind::relay ? rule.judges_relays() : rule.judges_workers())) continue;
    if (rule.force == rules::Force::exact && !traits.exact) continue;
    const bool binds = rule.force != rules::Force::promise || traits.promises.contains(rule.name);
    add_findings(binds ? result.violations : result.notes, rule.name, rule.check(history), history);
  }
}

/// Why the run shows less than its story meant to, if it does.
std::string what_was_missed(const Scenario& scenario, const Traits& traits, const History& history) {
  for (std::size_t index = 0; index < scenario.steps.size(); ++index) {
    const scenario::Step& step = scenario.steps[index];
    if (traits.is_baseline && step.unreached_by_baseline) continue;
    if (!history.first(&history::StepFired::step, index)) {
      return fmt::format(R"(step {} ("{}") never fired)", index + 1, step.verb);
    }
    const auto* send = std::get_if<scenario::Send>(&step.action);
    if (send != nullptr && !history.first(&history::MessageAcknowledged::message, send->name)) {
      return fmt::format(R"(the message of step {} ("{}") was never acknowledged)", index + 1, step.verb);
    }
  }
  const bool exercised = scenario.kind == scenario::Kind::worker ||
                         !history.all<history::UpstreamCalled>().empty() ||
                         history.first(&history::ClientAsked::crossed, true);
  return exercised ? "" : "no request reached upstream";
}

/// A subject that never recovers anything would pass every held scenario. The control shows that this one
/// would have recovered, but for the block.
void run_control(const Scenario& scenario, Subject& subject, std::uint64_t seed, RunResult& result) {
  const Scenario control = scenario.control();
  History history;
  play(control, subject.traits(), *subject.drive(control, seed), history);
  result.control_recovered = std::ranges::all_of(
      control.expectations,
      [&](const scenario::Expectation& expected) { return rules::is_answered(history, expected.request); });
  if (result.control_recovered == false) {
    result.reason = "the control, which is the story without its blocking step, was not recovered either";
  }
  RunResult judged;
  apply_rules(control, subject.traits(), history, judged);
  for (reports::Finding& violation : judged.violations) {
    if (violation.rule == rules::eventual_recovery_rule) continue;
    violation.message = "in the control, " + violation.message;
    result.violations.push_back(std::move(violation));
  }
}

void judge(const Scenario& scenario, const Traits& traits, const History& history, RunResult& result) {
  apply_rules(scenario, traits, history, result);
  result.reason = what_was_missed(scenario, traits, history);
  // They are about the story as written, so they say nothing once a step of it was missed.
  // The built-in ones describe the library, and would be noise for any other subject. A user's own are not.
  if ((traits.exact || (!scenario.file.empty() && !traits.is_baseline)) && result.reason.empty()) {
    for (const scenario::Expectation& expected : scenario.expectations) {
      add_findings(traits.exact ? result.violations : result.notes, reports::expectation_rule,
                   check_expectation(expected, history), history);
    }
  }
  for (const auto& written : history.all<history::MessageWritten>()) {
    const auto read = last_reading(history, written->message);
    if (read && !read->hold.empty()) {
      result.holds.push_back({.request = written->message.name, .reason = read->hold});
    }
  }
}

}  // namespace

RunResult run_scenario(const Scenario& scenario, Subject& subject, const Options& options) {
  return try_scenario(scenario, subject, options).result;
}

Trial try_scenario(const Scenario& scenario, Subject& subject, const Options& options) {
  const Traits& traits = subject.traits();
  const std::uint64_t seed = options.seed.value_or(scenario.seed.value_or(1));
  Trial trial;
  RunResult& result = trial.result;
  History& history = trial.history;
  result = {.scenario = scenario.name,
            .title = scenario.title,
            .api = scenario.kind == scenario::Kind::relay ? std::string(io::name_of(scenario.api)) : "",
            .replay = {"quotasim", "run", scenario.file.empty() ? scenario.name : scenario.file.string(),
                       "--subject", traits.argument, "--seed", std::to_string(seed)}};
  if (!result.api.empty()) result.replay.insert(result.replay.end(), {"--api", result.api});
  try {
    if (const auto lacking = subject.lacks(scenario)) throw Unsupported(*lacking);
    play(scenario, traits, *subject.drive(scenario, seed), history,
         options.keep_trail ? &trial.trail : nullptr);
    judge(scenario, traits, history, result);
    if (scenario.has_control() && !traits.is_baseline &&
        traits.promises.contains(rules::eventual_recovery_rule) && result.violations.empty() &&
        result.reason.empty()) {
      run_control(scenario, subject, seed, result);
    }
  } catch (const Unsupported& lacking) {
    result.verdict = Verdict::skipped;
    result.reason = lacking.what();
    return trial;
  } catch (const NoVerdict& trouble) {
    result.reason = trouble.what();
    trial.broke_down = true;
  } catch (const SubjectUnusable& trouble) {
    throw SubjectUnusable(fmt::format("no verdict on {}: {}", traits.name, trouble.what()));
  }

  if (!result.violations.empty()) {
    result.verdict = Verdict::fail;
    result.reason.clear();
  } else if (!result.reason.empty()) {
    result.verdict = Verdict::inconclusive;
  }
  result.trace_hash = history.trace_hash();
  if (options.keep_trace) {
    std::ranges::transform(history.events(), std::back_inserter(result.trace), moment_of);
  }
  return trial;
}

}  // namespace quotasim::runner
