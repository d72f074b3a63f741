#include "conformance/cli/campaigns.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "conformance/cli/output.hpp"
#include "conformance/explore/campaign.hpp"
#include "conformance/explore/merge.hpp"
#include "conformance/runner/parallel.hpp"
#include "conformance/scenario/catalogue.hpp"
#include "conformance/subjects/subjects.hpp"

namespace quotasim::cli {
namespace {

constexpr std::uint64_t usual_runs = 1000;
constexpr const char* usual_folder = "quotasim-out";

// A crash of the library in the simulator is a crash of this program, and the story is all that can be saved.
void print_story_and_die(int signal) {
  const std::string_view story = explore::story_under_way();
  for (const std::string_view text :
       {std::string_view("\nquotasim: crashed while it played this scenario:\n"), story}) {
    if (!story.empty() && ::write(STDERR_FILENO, text.data(), text.size()) < 0) break;
  }
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

template <class Play>
reports::Exit campaign(const Arguments& arguments, Play play) {
  const auto subject = subjects::load_subject(arguments.subject, arguments.waits_for_real);
  clear_output(arguments.out);
  Progress progress;
  const explore::Plan plan{.seed = arguments.options.seed.value_or(1),
                           .jobs = arguments.jobs.value_or(runner::core_count()),
                           .folder = arguments.out.value_or(usual_folder),
                           .stops_at_first_failure = arguments.fail_fast,
                           .runs = arguments.time ? arguments.runs : arguments.runs.value_or(usual_runs),
                           .time = arguments.time,
                           .shard = arguments.shard,
                           .keeps_timelines = arguments.out.has_value(),
                           .show_progress = [&](std::uint64_t runs, std::size_t failures) {
                             progress.show(fmt::format("{} runs, {} failures", runs, failures));
                           }};
  for (const int signal : {SIGSEGV, SIGABRT}) static_cast<void>(std::signal(signal, print_story_and_die));
  const reports::CampaignReport report = play(*subject, plan);
  Progress::clear();
  return publish(report, arguments.out);
}

}  // namespace

reports::Exit explore(const Arguments& arguments) { return campaign(arguments, explore::explore); }

reports::Exit sweep(const Arguments& arguments) {
  auto scenarios = scenario::on_each_api(scenario::select(arguments.which), arguments.api);
  for (scenario::Scenario& story : scenarios) {
    if (arguments.options.seed) story.seed = arguments.options.seed;
  }
  return campaign(arguments, [&](runner::Subject& subject, const explore::Plan& plan) {
    return explore::sweep(scenarios, subject, plan);
  });
}

reports::Exit merge(const Arguments& arguments) {
  const reports::CampaignReport report = explore::merge(arguments.which, arguments.out.value());
  return publish(report, arguments.out);
}

}  // namespace quotasim::cli
