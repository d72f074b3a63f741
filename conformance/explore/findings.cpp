#include "conformance/explore/findings.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include "conformance/explore/shrink.hpp"
#include "conformance/runner/interruption.hpp"
#include "conformance/subjects/scratch.hpp"

namespace quotasim::explore {
namespace {

/// A real process takes a second or so for each try.
constexpr int tries_on_a_program = 60;
constexpr int tries_in_the_simulator = 3000;

}  // namespace

std::vector<reports::Finding> violations_in(const runner::Trial& trial) {
  if (!trial.broke_down || !trial.result.violations.empty()) return trial.result.violations;
  const std::string& reason = trial.result.reason;
  return {{.rule = std::string(reports::breakdown_rule),
           .message = reason.substr(0, reason.find_first_of(";\n"))}};
}

void Findings::add(std::uint64_t run, std::uint64_t seed, const Draft& draft,
                   const std::vector<reports::Finding>& violations) {
  std::set<std::string> causes;
  for (const reports::Finding& violation : violations) {
    const std::string cause = reports::cause_of(violation);
    if (!causes.insert(cause).second || !claim(cause, run)) continue;
    Draft story = draft;
    reports::Failure failure = shrunk(story, violation);
    failure.run = run;
    failure.seed = seed;
    failure.file =
        fmt::format("failures/{}-{:08x}.json", violation.rule, XXH32(cause.data(), cause.size(), 0));

    const std::scoped_lock lock(mutex_);
    reports::Failure& kept = by_cause_[cause];
    if (kept.run != run) continue;
    subjects::write_file(folder_ / failure.file, story.text());
    failure.count = kept.count;
    kept = std::move(failure);
  }
}

bool Findings::claim(const std::string& cause, std::uint64_t run) {
  const std::scoped_lock lock(mutex_);
  reports::Failure& kept = by_cause_[cause];
  if (++kept.count > 1 && kept.run < run) return false;
  kept.run = run;
  return true;
}

reports::Failure Findings::shrunk(Draft& draft, const reports::Finding& violation) {
  const std::string cause = reports::cause_of(violation);
  reports::Failure failure{.finding = violation, .causes = {cause}};
  int tries_left = subject_.traits().is_simulated ? tries_in_the_simulator : tries_on_a_program;
  const auto fails = [&](const scenario::Scenario& scenario) {
    if (runner::stop_was_asked() || tries_left-- <= 0) return false;
    runner::Trial trial = runner::try_scenario(scenario, subject_, {.keep_timeline = true});
    const std::vector<reports::Finding> found = violations_in(trial);
    const auto same = std::ranges::find(found, cause, reports::cause_of);
    if (same == found.end()) return false;
    failure.finding = *same;
    failure.timeline = std::move(trial.result.timeline);
    failure.causes.clear();
    for (const reports::Finding& finding : found) failure.causes.insert(reports::cause_of(finding));
    return true;
  };
  // Once as it stands, to learn its other causes even if nothing can go.
  if (fails(draft.parse())) draft = shrink(std::move(draft), fails);
  draft.title = fmt::format("Breaks {}: {}", violation.rule, failure.finding.message);
  failure.steps = draft.steps.size();
  return failure;
}

std::size_t Findings::size() const {
  const std::scoped_lock lock(mutex_);
  return by_cause_.size();
}

std::vector<reports::Failure> Findings::all() const {
  const std::scoped_lock lock(mutex_);
  std::vector<reports::Failure> failures;
  for (const auto& [cause, failure] : by_cause_) {
    if (!failure.file.empty()) failures.push_back(failure);
  }
  return failures;
}

}  // namespace quotasim::explore
