#include "conformance/explore/campaign.hpp"

#include <atomic>
#include <mutex>

#include "conformance/explore/findings.hpp"
#include "conformance/explore/generator.hpp"
#include "conformance/explore/reach.hpp"
#include "conformance/explore/variants.hpp"
#include "conformance/runner/interruption.hpp"
#include "conformance/runner/parallel.hpp"
#include "sim/seeded_random.hpp"

namespace quotasim::explore {
namespace {

using reports::Verdict;

thread_local std::string_view under_way;

/// The first run has the campaign's own seed, so that any run can be repeated alone. The rest are scattered,
/// so that two campaigns share no run, and are short enough for every reader of JSON.
std::uint64_t seed_of_run(std::uint64_t seed, std::uint64_t run) {
  return run == 0 ? seed : sim::SeededRandom(seed).branch(run).next() >> 11U;
}

struct Run {
  std::uint64_t number = 0;
  std::uint64_t seed = 0;
  Draft draft;
};

class Campaign {
 public:
  using Source = std::function<Run(std::uint64_t)>;

  Campaign(runner::Subject& subject, const Plan& plan, std::string command)
      : subject_(subject),
        plan_(plan),
        findings_(subject, plan.folder),
        report_{.command = std::move(command),
                .subject = subject.traits().name,
                .subject_argument = subject.traits().argument,
                .waits_for_real = subject.traits().waits_for_real,
                .folder = plan.folder,
                .seed = plan.seed,
                .shard = plan.shard},
        // What a sweep comes to is set by its scenarios.
        unreached_(report_.command == "explore" ? within_reach(subject.traits()) : Labels()) {}

  /// Plays that many runs, unless something ends the campaign first. Gives the earliest failure's violations.
  std::vector<reports::Finding> play(std::uint64_t count, const Source& source) {
    earliest_.reset();
    const auto play_place = [&](std::uint64_t place) {
      if (is_over()) return false;
      play_one(source(place));
      return true;
    };
    // Nothing here confirms a failure, so a real process is always run alone.
    runner::in_parallel(count, subject_.traits().is_simulated ? plan_.jobs : 1, play_place,
                        [&] { plan_.show_progress(runs_, findings_.size()); });
    return earliest_ ? earliest_->second : std::vector<reports::Finding>();
  }

  bool is_over() const {
    return runner::stop_was_asked() || (plan_.stops_at_first_failure && failed_) ||
           (plan_.time && std::chrono::steady_clock::now() - start_ >= *plan_.time);
  }

  reports::CampaignReport finish() && {
    report_.runs = runs_;
    report_.interrupted = runner::stop_was_asked();
    report_.unreached.assign(unreached_.begin(), unreached_.end());
    report_.failures = findings_.all();
    return std::move(report_);
  }

 private:
  void play_one(const Run& run) try {
    const scenario::Scenario scenario = run.draft.parse();
    Labels unreached = [&] {
      const std::scoped_lock lock(mutex_);
      return unreached_;
    }();
    under_way = scenario.text;
    const runner::Trial trial = runner::try_scenario(scenario, subject_, {.keep_trail = !unreached.empty()});
    under_way = {};
    strike_reached(unreached, run.draft, trial);
    const bool recovered = recovered_something(trial.history);
    const std::vector<reports::Finding> violations = violations_in(trial);
    {
      const std::scoped_lock lock(mutex_);
      ++runs_;
      std::erase_if(unreached_, [&](const std::string& label) { return !unreached.contains(label); });
      report_.events += trial.history.events().size();
      report_.recoveries += recovered ? 1 : 0;
      report_.skipped += trial.result.verdict == Verdict::skipped ? 1 : 0;
      if (violations.empty()) return;
      failed_ = true;
      if (!earliest_ || run.number < earliest_->first) earliest_.emplace(run.number, violations);
    }
    findings_.add(run.number, run.seed, run.draft, violations);
  } catch (const runner::Interrupted&) {
    under_way = {};
  }

  runner::Subject& subject_;
  const Plan& plan_;
  Findings findings_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<std::uint64_t> runs_ = 0;
  std::atomic<bool> failed_ = false;
  /// Guards what follows.
  std::mutex mutex_;
  reports::CampaignReport report_;
  Labels unreached_;
  std::optional<std::pair<std::uint64_t, std::vector<reports::Finding>>> earliest_;
};

}  // namespace

reports::CampaignReport explore(runner::Subject& subject, const Plan& plan) {
  Campaign campaign(subject, plan, "explore");
  const std::uint64_t first = plan.shard.index - 1;
  const std::uint64_t stride = plan.shard.count;
  const std::uint64_t count = plan.runs ? (*plan.runs + stride - 1 - first) / stride : UINT64_MAX / stride;
  campaign.play(count, [&](std::uint64_t place) {
    const std::uint64_t number = first + (place * stride);
    const std::uint64_t seed = seed_of_run(plan.seed, number);
    sim::SeededRandom random(seed);
    return Run{number, seed, generate(random, subject.traits())};
  });
  return std::move(campaign).finish();
}

reports::CampaignReport sweep(std::span<const scenario::Scenario> scenarios, runner::Subject& subject,
                              const Plan& plan) {
  Campaign campaign(subject, plan, "sweep");
  std::vector<reports::RunResult> results;
  std::uint64_t runs_before = 0;
  for (const scenario::Scenario& scenario : scenarios) {
    if (campaign.is_over()) break;
    const std::uint64_t seed = scenario.seed.value_or(plan.seed);
    const runner::Trial plain = runner::try_scenario(
        scenario, subject, {.seed = seed, .keep_timeline = plan.keeps_timelines, .keep_trail = true});
    reports::RunResult& result = results.emplace_back(plain.result);
    result.known_failure.clear();
    if (result.verdict == Verdict::skipped) continue;
    const Draft story = Draft::of(scenario, seed);
    const std::vector<Step> faults = faults_to_sweep(plain, story, subject.traits());
    // The first run is the story as it stands, so that a failure of its own is shrunk too.
    const auto violations = campaign.play(faults.size() + 1, [&](std::uint64_t place) {
      Run run{runs_before + place, seed, story};
      if (place > 0) run.draft.steps.insert(run.draft.steps.begin(), faults[place - 1]);
      return run;
    });
    runs_before += faults.size() + 1;
    if (violations.empty() || result.verdict == Verdict::fail) continue;
    result.verdict = Verdict::fail;
    result.reason.clear();
    result.violations = violations;
    result.timeline.clear();
    result.replay.at(1) = "sweep";
  }
  reports::CampaignReport report = std::move(campaign).finish();
  report.results = std::move(results);
  return report;
}

std::string_view story_under_way() { return under_way; }

}  // namespace quotasim::explore
