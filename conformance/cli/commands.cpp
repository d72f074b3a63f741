#include "conformance/cli/commands.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "conformance/rules/rules.hpp"
#include "conformance/runner/compare.hpp"
#include "conformance/scenario/catalogue.hpp"
#include "conformance/subjects/scratch.hpp"
#include "conformance/subjects/subjects.hpp"
#include "recovery/io/document.hpp"
#include "reports/json_report.hpp"
#include "reports/terminal.hpp"
#include "reports/text.hpp"

namespace quotasim::cli {
namespace {

namespace fs = std::filesystem;
namespace io = recovery::io;
using reports::Tone;

bool wants_colour() {
  const char* no_colour = ::secure_getenv("NO_COLOR");
  return ::isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0');
}

fs::path result_file(const std::string& folder) { return fs::path(folder) / "result.json"; }

/// Finds out before the run that its result cannot be kept, and leaves no older result to be taken for its
/// own.
void clear_output(const std::optional<std::string>& folder) {
  if (!folder) return;
  if (folder->empty()) throw io::InputError("--out: the folder's name is empty");
  try {
    subjects::write_file(result_file(*folder), "");
    fs::remove(result_file(*folder));
  } catch (const fs::filesystem_error& error) {
    throw io::InputError(fmt::format("--out: cannot write in {}: {}", *folder, error.code().message()));
  }
}

template <class Report>
reports::Exit publish(const Report& report, const Arguments& arguments) {
  if (arguments.out) subjects::write_file(result_file(*arguments.out), reports::to_json(report));
  fmt::print("{}", reports::to_terminal(report, wants_colour()));
  return reports::exit_for(report);
}

}  // namespace

reports::Exit list(const Arguments& arguments) {
  reports::Page page(wants_colour());
  std::vector<std::vector<reports::Cell>> rows;
  for (const scenario::Scenario& scenario : scenario::select(arguments.which)) {
    rows.push_back({{scenario.name}, {scenario.title}});
  }
  page.line("Scenarios", Tone::heading);
  page.table(rows, "  ");
  for (const bool of_workers : {true, false}) {
    if (!arguments.which.empty()) break;
    rows.clear();
    for (const rules::Rule& rule : rules::all_rules()) {
      if (!(of_workers ? rule.judges_workers() : rule.judges_relays())) continue;
      rows.push_back({{std::string(rule.name)},
                      {std::string(io::name_of(rule.force)), Tone::quiet},
                      {std::string(rule.summary)}});
    }
    page.line();
    page.line(of_workers ? "Worker rules" : "Relay rules", Tone::heading);
    page.table(rows, "  ");
  }
  fmt::print("{}", page.text());
  return reports::Exit::all_held;
}

reports::Exit run(const Arguments& arguments) {
  const std::vector<scenario::Scenario> scenarios =
      scenario::on_each_api(scenario::select(arguments.which), arguments.api);
  const auto subject = subjects::load_subject(arguments.subject);
  clear_output(arguments.out);
  reports::RunReport report{.subject = subject->traits().name, .seed = arguments.options.seed};
  for (const scenario::Scenario& scenario : scenarios) {
    report.results.push_back(runner::run_scenario(scenario, *subject, arguments.options));
  }
  return publish(report, arguments);
}

reports::Exit compare(const Arguments& arguments) {
  const std::vector<scenario::Scenario> scenarios =
      scenario::on_each_api(scenario::select(arguments.which), arguments.api);
  std::set<std::string> expect_fixed;
  for (const std::string& selector : arguments.expect_fixed) {
    for (const scenario::Scenario& expected : scenario::select({&selector, 1})) {
      if (std::ranges::count(scenarios, expected.name, &scenario::Scenario::name) == 0) {
        throw io::InputError(
            fmt::format("--expect-fixed: {} is not among the scenarios to compare", expected.name));
      }
      expect_fixed.insert(expected.name);
    }
  }
  const auto base = subjects::load_subject(arguments.base);
  const auto head = subjects::load_subject(arguments.head);
  clear_output(arguments.out);
  return publish(runner::compare(scenarios, *base, *head, expect_fixed, arguments.options), arguments);
}

}  // namespace quotasim::cli
