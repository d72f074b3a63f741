#include "conformance/cli/commands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "conformance/cli/output.hpp"
#include "conformance/rules/rules.hpp"
#include "conformance/runner/compare.hpp"
#include "conformance/scenario/catalogue.hpp"
#include "conformance/subjects/subjects.hpp"
#include "recovery/io/document.hpp"
#include "reports/text.hpp"

namespace quotasim::cli {
namespace {

namespace io = recovery::io;
using reports::Tone;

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
  reports::RunReport report{.subject = subject->traits().name,
                            .seed = arguments.options.seed.value_or(
                                scenarios.size() == 1 ? scenarios.front().seed.value_or(1) : 1)};
  for (const scenario::Scenario& scenario : scenarios) {
    report.results.push_back(runner::run_scenario(scenario, *subject, arguments.options));
  }
  return publish(report, arguments.out);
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
  return publish(runner::compare(scenarios, *base, *head, expect_fixed, arguments.options), arguments.out);
}

}  // namespace quotasim::cli
