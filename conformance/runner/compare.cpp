#include "conformance/runner/compare.hpp"

#include <fmt/core.h>

namespace quotasim::runner {
namespace {

using reports::Verdict;

/// `rule` is empty if any will do.
std::string why_not_fixed(const reports::CompareReport& report, const reports::Comparison& sides,
                          std::string_view rule) {
  if (sides.base.verdict != Verdict::fail) return fmt::format("{} does not fail", report.base);
  if (!rule.empty() && !sides.base.breaks(rule)) {
    return fmt::format("{} does not break {}", report.base, rule);
  }
  return sides.head.verdict == Verdict::pass ? "" : fmt::format("{} does not pass", report.head);
}

}  // namespace

reports::CompareReport compare(std::span<const scenario::Scenario> scenarios, Subject& base, Subject& head,
                               const std::set<std::string>& expect_fixed, const Batch& batch) {
  const bool is_built_in_head = head.traits().argument == "head";
  reports::CompareReport report{.base = base.traits().name,
                                .head = head.traits().name,
                                .seed = batch.options.seed.value_or(1),
                                .head_must_pass = is_built_in_head,
                                .base_origin = base.traits().origin,
                                .head_origin = head.traits().origin};
  std::vector<reports::RunResult> on_base = run_all(scenarios, base, batch);
  std::vector<reports::RunResult> on_head = run_all(scenarios, head, batch);
  for (const scenario::Scenario& scenario : scenarios) {
    const std::size_t place = report.results.size();
    reports::Comparison sides{.base = std::move(on_base[place]), .head = std::move(on_head[place])};
    sides.change = reports::change_between(sides.base, sides.head);
    const std::string declared =
        base.traits().is_baseline && is_built_in_head ? scenario.baseline_breaks : "";
    if (!declared.empty() || expect_fixed.contains(scenario.name)) {
      sides.missing_fix = why_not_fixed(report, sides, declared);
    }
    report.results.push_back(std::move(sides));
  }
  return report;
}

}  // namespace quotasim::runner
