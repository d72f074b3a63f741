#include "conformance/subjects/program_subject.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "conformance/runner/health.hpp"
#include "conformance/runner/narration.hpp"
#include "conformance/runner/parallel.hpp"
#include "conformance/runner/story.hpp"
#include "conformance/subjects/external.hpp"
#include "conformance/subjects/needs.hpp"
#include "recovery/io/names.hpp"

namespace quotasim::subjects {
namespace {

using namespace std::chrono_literals;
using history::Api;
using scenario::Kind;
using scenario::Scenario;

constexpr io::Duration slow_start = 1s;
/// Past the longest wait that upstream can ask for.
constexpr io::Duration forgetting_time = 2h;
/// A run of a real process is mostly waiting.
constexpr unsigned jobs_per_core = 4;
constexpr unsigned most_jobs = 16;

[[noreturn]] void give_up_on(const Program& program, std::string_view cause) {
  throw runner::SubjectUnusable(fmt::format("no verdict on {}: {}", program.traits.name,
                                            runner::masked(std::string(cause), program.traits.secrets)));
}

class ProgramSubject final : public runner::Subject {
 public:
  explicit ProgramSubject(Program program) : program_(std::move(program)) {}

  const runner::Traits& traits() const override { return program_.traits; }

  std::optional<std::string> lacks(const Scenario& scenario) const override {
    return what_is_lacking(program_, scenario);
  }

  runner::Pace prepare() override {
    if (pace_) return *pace_;
    run_build(program_);
    try {
      pace_ = examine();
    } catch (const runner::NoVerdict& trouble) {
      give_up_on(program_, trouble.what() + what_it_was_not_told());
    }
    return *pace_;
  }

  std::unique_ptr<runner::Driver> drive(const Scenario& scenario, std::uint64_t /*seed*/,
                                        runner::Process process) override {
    if (unanswered_.contains(scenario.api)) {
      throw runner::Unsupported(R"(it answers nothing on this API; name the API in "apis" to see why)");
    }
    if (timekeeping_ == Timekeeping::real && !program_.traits.waits_for_real && needs_moved_clock(scenario)) {
      throw runner::Unsupported(why_clock_is_real_ + "; --wait-for-real sits out its waits");
    }
    if (process == runner::Process::fresh || !pace_.value().reuses_processes) {
      return make_external_driver(new_instance(), Afterwards::ends);
    }
    const std::shared_ptr<Instance> instance = take_clean_spare();
    const auto give_back = [this, instance](Instance*) { keep_as_spare(instance); };
    return make_external_driver({instance.get(), give_back}, Afterwards::lives_on);
  }

 private:
  std::shared_ptr<Instance> new_instance() const {
    return std::make_shared<Instance>(program_, timekeeping_);
  }

  history::History play(const Scenario& story, const std::shared_ptr<Instance>& instance) const {
    history::History history;
    runner::play(story, program_.traits, *make_external_driver(instance, Afterwards::lives_on), history);
    return history;
  }

  /// The likeliest cause when a new subject does not work.
  std::string what_it_was_not_told() const {
    using Names = std::vector<std::string_view>;
    for (const std::string_view name :
         program_.kind == Kind::relay ? Names{"port", "upstream", "key1"} : Names{"port", "lark"}) {
      if (program_.variables_used.contains(name)) continue;
      return fmt::format("\nIt is never told ${{{}}}: use that in \"start\", \"env\" or a template.", name);
    }
    return "";
  }

  runner::Pace examine() {
    const std::shared_ptr<Instance> first = find_timekeeping_and_health();
    if (!first) return {};
    const bool is_slow = first->time_to_start() > slow_start;
    runner::Pace pace{.jobs = program_.jobs.value_or(
                          std::min(runner::core_count() * (is_slow ? 1 : jobs_per_core), most_jobs))};
    if (!program_.jobs && !runs_beside_another()) pace.jobs = 1;
    pace.reuses_processes = program_.kind == Kind::relay && timekeeping_ == Timekeeping::moved &&
                            program_.is_reusable.value_or(is_slow) && forgets_in_time(first);
    if (pace.reuses_processes) keep_as_spare(first);
    return pace;
  }

  /// Gives a healthy instance that still runs, unless no scenario can be played.
  std::shared_ptr<Instance> find_timekeeping_and_health() {
    try {
      std::shared_ptr<Instance> instance = check_health();
      timekeeping_ = Timekeeping::moved;
      return instance;
    } catch (const runner::Unsupported& stuck) {
      why_clock_is_real_ = stuck.what();
    } catch (const NeverReady&) {
      // If libfaketime is not to blame, the same is thrown below.
      why_clock_is_real_ = "it does not start under libfaketime";
      timekeeping_ = Timekeeping::real;
      return check_health();
    }
    timekeeping_ = Timekeeping::real;
    // A worker would be examined for minutes, only to skip every scenario.
    if (program_.kind == Kind::worker && !program_.traits.waits_for_real) return nullptr;
    return check_health();
  }

  /// Unless the file names its APIs, a relay need answer on only one of them.
  std::shared_ptr<Instance> check_health() {
    const bool is_relay = program_.kind == Kind::relay;
    const std::set<Api> apis =
        is_relay ? program_.apis.value_or(std::set{Api::responses, Api::chat}) : std::set{Api::responses};
    std::shared_ptr<Instance> instance;
    std::shared_ptr<Instance> healthy;
    std::string complaints;
    for (const Api api : apis) {
      if (!instance) instance = new_instance();
      const std::optional<std::string> complaint =
          runner::sickness_in(play(runner::healthy_story(program_.kind, api), instance));
      if (!complaint) {
        healthy = instance;
        answered_ = api;
        continue;
      }
      unanswered_.insert(api);
      complaints += fmt::format("\n{}{}{}", is_relay ? fmt::format("on the {} API:\n", io::name_of(api)) : "",
                                *complaint, last_words_in(instance->output()));
      // Its failures may have left it unfit for the next API.
      if (instance != healthy) instance.reset();
    }
    if (!healthy || (program_.apis && !unanswered_.empty())) {
      throw runner::NoVerdict("it does not answer even when nothing goes wrong:" + complaints);
    }
    return healthy;
  }

  /// One with a fixed port or a lock file does not.
  bool runs_beside_another() const try {
    return !runner::sickness_in(play(runner::healthy_story(program_.kind, answered_), new_instance()));
  } catch (const runner::NoVerdict&) {
    return false;
  }

  std::set<history::KeyNumber> keys_tried_after_a_rest(const std::shared_ptr<Instance>& instance) const try {
    instance->machine().run(instance->jump(forgetting_time));
    const history::History history = play(runner::roll_call(answered_), instance);
    instance->machine().run(instance->jump(forgetting_time));
    return runner::keys_used_in(history);
  } catch (const runner::NoVerdict&) {
    return {};
  }

  /// Whether time alone undoes what a refusal of every key did to it.
  bool forgets_in_time(const std::shared_ptr<Instance>& instance) {
    keys_of_a_fresh_one_ = keys_tried_after_a_rest(instance);
    return !keys_of_a_fresh_one_.empty() && keys_tried_after_a_rest(instance) == keys_of_a_fresh_one_;
  }

  void keep_as_spare(const std::shared_ptr<Instance>& instance) {
    const std::scoped_lock lock(spares_mutex_);
    if (instance->is_ready()) spares_.push_back(instance);
  }

  std::shared_ptr<Instance> take_clean_spare() {
    std::unique_lock lock(spares_mutex_);
    if (spares_.empty()) return new_instance();
    const std::shared_ptr<Instance> spare = std::move(spares_.back());
    spares_.pop_back();
    lock.unlock();
    return keys_tried_after_a_rest(spare) == keys_of_a_fresh_one_ ? spare : new_instance();
  }

  Program program_;
  std::optional<runner::Pace> pace_;
  Timekeeping timekeeping_ = Timekeeping::unproven;
  std::string why_clock_is_real_;
  Api answered_ = Api::responses;
  std::set<Api> unanswered_;
  std::set<history::KeyNumber> keys_of_a_fresh_one_;
  std::mutex spares_mutex_;
  std::vector<std::shared_ptr<Instance>> spares_;
};

}  // namespace

std::unique_ptr<runner::Subject> make_program_subject(Program program) {
  return std::make_unique<ProgramSubject>(std::move(program));
}

void run_build(const Program& program, const std::vector<std::string>& withheld_variables) {
  if (program.build.empty()) return;
  const Finished build =
      run_to_end({.arguments = program.build, .withheld = withheld_variables, .directory = program.folder});
  if (build.code != 0) {
    give_up_on(program,
               fmt::format("its build ended with code {}{}", build.code, last_words_in(build.output)));
  }
}

}  // namespace quotasim::subjects
