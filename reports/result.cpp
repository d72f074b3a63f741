#include "reports/result.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace quotasim::reports {

bool RunResult::breaks(std::string_view rule) const {
  return std::ranges::count(violations, rule, &Finding::rule) != 0;
}

std::string_view name_of(Change change) {
  constexpr std::array names{"fixed", "regressed", "unchanged", "still-failing", "not-compared"};
  return names.at(std::to_underlying(change));
}

Change change_between(const RunResult& base, const RunResult& head) {
  if (base.verdict == Verdict::pass) {
    return head.verdict == Verdict::pass ? Change::unchanged : Change::regressed;
  }
  // Otherwise an ability that base lacks could never come in with a known failure.
  if (base.verdict == Verdict::skipped && head.fails_as_known()) return Change::not_compared;
  if (head.verdict == Verdict::fail) {
    const bool all_old =
        std::ranges::all_of(head.violations, [&](const Finding& f) { return base.breaks(f.rule); });
    return all_old ? Change::still_failing : Change::regressed;
  }
  return base.verdict == Verdict::fail && head.verdict == Verdict::pass ? Change::fixed
                                                                        : Change::not_compared;
}

bool fails_the_gate(const CompareReport& report, const Comparison& comparison) {
  return comparison.change == Change::regressed || !comparison.missing_fix.empty() ||
         (report.head_must_pass && comparison.head.verdict == Verdict::fail);
}

Exit exit_for(const RunReport& report) {
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(report.results, verdict, &RunResult::verdict);
  };
  if (std::ranges::any_of(report.results, &RunResult::fails_the_run)) return Exit::broken;
  const bool judged_any = count(Verdict::pass) + count(Verdict::fail) > 0;
  return count(Verdict::inconclusive) > 0 || !judged_any ? Exit::no_verdict : Exit::all_held;
}

Exit exit_for(const CompareReport& report) {
  bool compared_any = false;
  bool inconclusive = false;
  for (const Comparison& comparison : report.results) {
    if (fails_the_gate(report, comparison)) return Exit::broken;
    compared_any = compared_any || comparison.change != Change::not_compared;
    inconclusive = inconclusive || comparison.is_inconclusive();
  }
  return inconclusive || !compared_any ? Exit::no_verdict : Exit::all_held;
}

}  // namespace quotasim::reports
