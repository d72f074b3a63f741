#include "conformance/subjects/subjects.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "conformance/runner/health.hpp"
#include "conformance/runner/story.hpp"
#include "conformance/subjects/child.hpp"
#include "conformance/subjects/external.hpp"
#include "conformance/subjects/simulated.hpp"
#include "fixtures/made_up.hpp"
#include "recovery/io/document.hpp"

namespace quotasim::subjects {
namespace {

using history::Api;
using scenario::Scenario;
namespace made_up = fixtures::made_up;

class LibrarySubject final : public runner::Subject {
 public:
  LibrarySubject(Build build, const std::string& name)
      : build_(build),
        traits_{.name = name,
                .argument = name,
                .promises = every_promise(),
                .exact = build == Build::head,
                .is_baseline = build == Build::baseline,
                .is_simulated = true,
                .kinds = {scenario::Kind::relay, scenario::Kind::worker},
                .has_app = true,
                .keys = {made_up::keys.begin(), made_up::keys.end()}} {
    traits_.headers.add("Authorization", fmt::format("Bearer {}", made_up::worker_token));
  }

  const runner::Traits& traits() const override { return traits_; }
  std::optional<std::string> lacks(const Scenario& /*scenario*/) const override { return std::nullopt; }
  std::unique_ptr<runner::Driver> drive(const Scenario& scenario, std::uint64_t seed) override {
    return make_simulated_driver(build_, scenario.kind, seed);
  }

 private:
  Build build_;
  runner::Traits traits_;
};

class ProgramSubject final : public runner::Subject {
 public:
  explicit ProgramSubject(Program program) : program_(std::move(program)) {}

  const runner::Traits& traits() const override { return program_.traits; }

  std::optional<std::string> lacks(const Scenario& scenario) const override {
    if (scenario.kind != program_.kind) return fmt::format("it is not a {}", io::name_of(scenario.kind));
    if (std::ranges::any_of(scenario.steps, [](const scenario::Step& step) {
          return step.at && step.at->is_transaction();
        })) {
      return "only the simulator can stop at a transaction";
    }
    return scenario.kind == scenario::Kind::relay ? lacks_as_relay(scenario) : lacks_as_worker(scenario);
  }

  std::unique_ptr<runner::Driver> drive(const Scenario& scenario, std::uint64_t /*seed*/) override {
    if (!std::exchange(prepared_, true)) prepare();
    if (unanswered_.contains(scenario.api)) {
      throw runner::Unsupported(R"(it answers nothing on this API; name the API in "apis" to see why)");
    }
    return make_external_driver(program_, scenario);
  }

 private:
  /// The likeliest cause when a new subject does not work.
  std::string what_it_was_not_told() const {
    using Names = std::vector<std::string_view>;
    for (const std::string_view name :
         program_.kind == scenario::Kind::relay ? Names{"port", "upstream", "key1"} : Names{"port", "lark"}) {
      if (program_.variables_used.contains(name)) continue;
      return fmt::format("\nIt is never told ${{{}}}: use that in \"start\", \"env\" or a template.", name);
    }
    return "";
  }

  /// Unless the file names its APIs, a relay need answer on only one of them.
  void prepare() {
    if (!program_.build.empty()) run_build(program_.build, program_.folder);
    const bool is_relay = program_.kind == scenario::Kind::relay;
    const std::set<Api> apis =
        is_relay ? program_.apis.value_or(std::set{Api::responses, Api::chat}) : std::set{Api::responses};
    std::string complaints;
    for (const Api api : apis) {
      const std::optional<std::string> complaint = runner::sickness_in(play_healthy_story(api));
      if (!complaint) continue;
      unanswered_.insert(api);
      complaints += fmt::format("\n{}{}", is_relay ? fmt::format("on the {} API:\n", io::name_of(api)) : "",
                                *complaint);
    }
    if (unanswered_.size() == apis.size() || (program_.apis && !unanswered_.empty())) {
      throw runner::SubjectUnusable("it does not answer even when nothing goes wrong:" + complaints +
                                    what_it_was_not_told());
    }
  }

  history::History play_healthy_story(Api api) const try {
    const Scenario healthy = runner::healthy_story(program_.kind, api);
    history::History history;
    runner::play(healthy, program_.traits, *make_external_driver(program_, healthy), history);
    return history;
  } catch (const runner::NoVerdict& trouble) {
    throw runner::SubjectUnusable(trouble.what());
  } catch (const runner::SubjectUnusable& trouble) {
    throw runner::SubjectUnusable(trouble.what() + what_it_was_not_told());
  }

  std::optional<std::string> lacks_as_relay(const Scenario& scenario) const {
    const auto asks = [&](auto test) { return scenario.any<scenario::Request>(test); };
    const auto& told = program_.variables_used;
    if (program_.apis && !program_.apis->contains(scenario.api)) return "it does not serve this API";
    const bool as_steward =
        asks([](const auto& request) { return request.as == fixtures::Consumer::steward; });
    if (!program_.has_steward_path &&
        (as_steward || asks([](const auto& request) { return request.crossed; }))) {
      return "it has no steward path";
    }
    if (as_steward && !told.contains("steward_token")) return "it is not told ${steward_token}";
    if (told.contains("model") && !told.contains("model2") &&
        asks([](const auto& request) { return request.model == fixtures::Model::second; })) {
      return "it is told ${model}, and not ${model2}";
    }
    if (program_.traits.keys.size() < 2 && scenario.any<scenario::Exhaust>([](const auto& exhaust) {
          return exhaust.supply == scenario::Supply::key;
        })) {
      return "it has only one key";
    }
    return std::nullopt;
  }

  std::optional<std::string> lacks_as_worker(const Scenario& scenario) const {
    const bool needs_app = scenario.policy != history::Policy() ||
                           scenario.any<scenario::ChangePolicy>([](const auto&) { return true; }) ||
                           scenario.any<scenario::Send>([](const auto& send) {
                             return send.via == history::Channel::app || send.chat != history::Chat::main;
                           });
    if (needs_app && !program_.traits.has_app) return "it has no App";
    const bool needs_pool =
        scenario.policy.steward_api_pool || scenario.any<scenario::ChangePolicy>([](const auto& change) {
          return change.steward_api_pool.value_or(false);
        });
    if (needs_pool && !program_.variables_used.contains("relay")) return "it does not use an API pool";
    return std::nullopt;
  }

  Program program_;
  bool prepared_ = false;
  std::set<Api> unanswered_;
};

}  // namespace

std::unique_ptr<runner::Subject> load_subject(const std::string& argument) {
  if (argument == "head") return std::make_unique<LibrarySubject>(Build::head, argument);
  if (argument == "baseline") return std::make_unique<LibrarySubject>(Build::baseline, argument);
  std::error_code unreadable;
  if (!std::filesystem::exists(argument, unreadable) && !argument.contains('.') && !argument.contains('/')) {
    constexpr std::array<std::string_view, 2> names{"head", "baseline"};
    throw io::InputError(
        fmt::format(R"(no subject or file is called "{}"; {})", argument, io::suggest(argument, names)));
  }
  return std::make_unique<ProgramSubject>(read_subject_file(argument));
}

}  // namespace quotasim::subjects
