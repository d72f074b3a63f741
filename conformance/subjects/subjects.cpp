#include "conformance/subjects/subjects.hpp"

#include <fmt/core.h>

#include "conformance/runner/parallel.hpp"
#include "conformance/subjects/program_subject.hpp"
#include "conformance/subjects/simulated.hpp"
#include "fixtures/made_up.hpp"
#include "recovery/io/document.hpp"

namespace quotasim::subjects {
namespace {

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
                .keys = {made_up::keys.begin(), made_up::keys.end()}} {}

  const runner::Traits& traits() const override { return traits_; }
  std::optional<std::string> lacks(const Scenario& /*scenario*/) const override { return std::nullopt; }
  runner::Pace prepare() override { return pace_; }
  std::unique_ptr<runner::Driver> drive(const Scenario& scenario, std::uint64_t seed,
                                        runner::Process /*process*/) override {
    return make_simulated_driver(build_, scenario.kind, seed);
  }

 private:
  Build build_;
  runner::Traits traits_;
  runner::Pace pace_{.jobs = runner::core_count()};
};

}  // namespace

std::unique_ptr<runner::Subject> load_subject(const std::string& argument, bool waits_for_real) {
  if (argument == "head") return std::make_unique<LibrarySubject>(Build::head, argument);
  if (argument == "baseline") return std::make_unique<LibrarySubject>(Build::baseline, argument);
  std::error_code unreadable;
  if (!std::filesystem::exists(argument, unreadable) && !argument.contains('.') && !argument.contains('/')) {
    constexpr std::array<std::string_view, 2> names{"head", "baseline"};
    throw io::InputError(
        fmt::format(R"(no subject or file is called "{}"; {})", argument, io::suggest(argument, names)));
  }
  Program program = read_subject_file(argument);
  program.traits.waits_for_real = waits_for_real;
  return make_program_subject(std::move(program));
}

}  // namespace quotasim::subjects
