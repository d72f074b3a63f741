#include "conformance/cli/campaigns.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "conformance/cli/output.hpp"
#include "conformance/explore/campaign.hpp"
#include "conformance/explore/merge.hpp"
#include "conformance/scenario/catalogue.hpp"
#include "conformance/subjects/subjects.hpp"
#include "recovery/store/database.hpp"

namespace quotasim::cli {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr std::uint64_t usual_runs = 1000;
constexpr const char* usual_folder = "quotasim-out";

std::atomic<bool> stop_asked = false;

void ask_to_stop(int /*signal*/) { stop_asked = true; }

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

void catch_stop_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) static_cast<void>(std::signal(signal, ask_to_stop));
}

/// One line that rewrites itself on a terminal, and a line each minute in a log.
class Progress {
 public:
  void show(std::uint64_t runs, std::size_t failures) {
    const steady_clock::time_point now = steady_clock::now();
    if (!on_terminal_ && now - last_shown_ < 1min) return;
    last_shown_ = now;
    const auto elapsed = std::chrono::floor<std::chrono::seconds>(now - start_);
    fmt::print(stderr, "{}{} runs in {}, {} failures{}", on_terminal_ ? "\r\x1b[K" : "", runs,
               history::describe(elapsed), failures, on_terminal_ ? "" : "\n");
  }

  void clear() const {
    if (on_terminal_) fmt::print(stderr, "\r\x1b[K");
  }

 private:
  bool on_terminal_ = ::isatty(STDERR_FILENO) != 0;
  steady_clock::time_point start_ = steady_clock::now();
  steady_clock::time_point last_shown_ = start_;
};

template <class Play>
reports::Exit campaign(const Arguments& arguments, Play play) {
  recovery::store::prepare_for_threads();
  const auto subject = subjects::load_subject(arguments.subject);
  clear_output(arguments.out);
  Progress progress;
  const explore::Plan plan{
      .seed = arguments.options.seed.value_or(1),
      .jobs = arguments.jobs.value_or(std::max(std::thread::hardware_concurrency(), 1U)),
      .folder = arguments.out.value_or(usual_folder),
      .stops_at_first_failure = arguments.fail_fast,
      .runs = arguments.time ? arguments.runs : arguments.runs.value_or(usual_runs),
      .time = arguments.time,
      .shard = arguments.shard,
      .interrupted =
          [&] {
            // While a real subject runs, its driver has the signals, and it leaves them uncaught.
            if (!subject->traits().is_simulated) catch_stop_signals();
            return stop_asked.load();
          },
      .show_progress = [&](std::uint64_t runs, std::size_t failures) { progress.show(runs, failures); }};
  catch_stop_signals();
  for (const int signal : {SIGSEGV, SIGABRT}) static_cast<void>(std::signal(signal, print_story_and_die));
  const reports::CampaignReport report = play(*subject, plan);
  progress.clear();
  return publish(report, arguments.out, plan.folder.string());
}

}  // namespace

reports::Exit explore(const Arguments& arguments) { return campaign(arguments, explore::explore); }

reports::Exit sweep(const Arguments& arguments) {
  const auto scenarios = scenario::on_each_api(scenario::select(arguments.which), arguments.api);
  return campaign(arguments, [&](runner::Subject& subject, const explore::Plan& plan) {
    return explore::sweep(scenarios, subject, plan);
  });
}

reports::Exit merge(const Arguments& arguments) {
  const reports::CampaignReport report = explore::merge(arguments.which, arguments.out.value());
  return publish(report, arguments.out, *arguments.out);
}

}  // namespace quotasim::cli
