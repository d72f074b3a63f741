#include "conformance/runner/batch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <numeric>

#include "conformance/runner/interruption.hpp"
#include "conformance/runner/parallel.hpp"

namespace quotasim::runner {
namespace {

using reports::RunResult;
using reports::Verdict;
using Charges = std::set<std::string>;
using Places = std::vector<std::size_t>;

/// What in a result would fail the gate.
Charges charges_in(const RunResult& result) {
  Charges charges;
  for (const reports::Finding& violation : result.violations) charges.insert(violation.rule);
  if (result.verdict == Verdict::inconclusive) charges.emplace("no verdict");
  if (result.is_wrongly_listed()) charges.emplace("wrongly listed");
  return charges;
}

class BatchRun {
 public:
  BatchRun(std::span<const scenario::Scenario> scenarios, Subject& subject, const Batch& batch)
      : scenarios_(scenarios), subject_(subject), batch_(batch), results_(scenarios.size()) {}

  std::vector<RunResult> finish() && {
    Pace pace;
    if (std::ranges::any_of(scenarios_, [&](const auto& scenario) { return !subject_.lacks(scenario); })) {
      batch_.show_progress(subject_.traits().name + ": getting ready");
      pace = subject_.prepare();
    }
    const unsigned jobs = batch_.jobs.value_or(pace.jobs);
    Places places(scenarios_.size());
    std::ranges::iota(places, 0);
    play(places, "played", jobs, Process::perhaps_used);
    if (subject_.traits().is_simulated || (jobs == 1 && !pace.reuses_processes)) return std::move(results_);

    std::erase_if(places, [&](std::size_t place) { return charges_in(results_[place]).empty(); });
    const std::set<std::size_t> changed = play(places, "confirmed", jobs, Process::fresh);
    if (jobs > 1 && scenarios_.size() > 1) confirm_alone(places, changed);
    return std::move(results_);
  }

 private:
  /// Copies of a program can get in each other's way, as through a file or a database that they share.
  void confirm_alone(const Places& places, const std::set<std::size_t>& changed) {
    Charges upheld;
    for (const std::size_t place : places) {
      if (!changed.contains(place) && std::ranges::includes(upheld, charges_in(results_[place]))) continue;
      play({place}, "confirmed alone", 1, Process::fresh);
      upheld.merge(charges_in(results_[place]));
    }
  }

  /// Gives the places whose charges are no longer the same.
  std::set<std::size_t> play(const Places& places, std::string_view verb, unsigned jobs, Process process) {
    Options options = batch_.options;
    options.process = process;
    std::vector<RunResult> played(places.size());
    std::atomic<std::size_t> done = 0;
    in_parallel(
        places.size(), jobs,
        [&](std::uint64_t number) {
          throw_if_interrupted();
          played[number] = run_scenario(scenarios_[places[number]], subject_, options);
          ++done;
          return true;
        },
        [&] {
          batch_.show_progress(
              fmt::format("{}: {} of {} {}", subject_.traits().name, done.load(), places.size(), verb));
        });

    std::set<std::size_t> changed;
    for (std::size_t number = 0; number < places.size(); ++number) {
      RunResult& result = results_[places[number]];
      RunResult& anew = played[number];
      if (charges_in(result) != charges_in(anew)) changed.insert(places[number]);
      for (const auto* earlier : {&result.unconfirmed, &result.violations}) {
        std::ranges::copy_if(*earlier, std::back_inserter(anew.unconfirmed),
                             [&](const reports::Finding& finding) { return !anew.breaks(finding.rule); });
      }
      result = std::move(anew);
    }
    return changed;
  }

  std::span<const scenario::Scenario> scenarios_;
  Subject& subject_;
  const Batch& batch_;
  std::vector<RunResult> results_;
};

}  // namespace

std::vector<RunResult> run_all(std::span<const scenario::Scenario> scenarios, Subject& subject,
                               const Batch& batch) {
  return BatchRun(scenarios, subject, batch).finish();
}

}  // namespace quotasim::runner
