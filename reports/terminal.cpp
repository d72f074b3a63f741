#include "reports/terminal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/describe/enum_to_string.hpp>
#include <set>
#include <span>
#include <utility>

#include "reports/text.hpp"

namespace quotasim::reports {
namespace {

using namespace std::chrono_literals;
using boost::describe::enum_to_string;
using Rows = std::vector<std::vector<Cell>>;

Cell outcome(const RunResult& result, bool with_holds = true) {
  if (result.verdict == Verdict::skipped) return {"skipped", Tone::quiet};
  if (result.verdict == Verdict::inconclusive) return {"inconclusive", Tone::unsure};
  if (result.verdict == Verdict::fail) {
    std::set<std::string_view> rules;
    for (const Finding& violation : result.violations) rules.insert(violation.rule);
    return {fmt::format("FAIL {}", fmt::join(rules, ", ")), Tone::bad};
  }
  std::set<std::string_view> reasons;
  for (const HeldRequest& held : result.holds) reasons.insert(held.reason);
  return {reasons.empty() || !with_holds ? "pass" : fmt::format("pass, held: {}", fmt::join(reasons, ", ")),
          Tone::good};
}

std::set<std::string_view> rules_noted(const RunResult& result) {
  std::set<std::string_view> rules;
  for (const Finding& note : result.notes) rules.insert(note.rule);
  return rules;
}

std::string name_with_api(const RunResult& result) {
  return result.api.empty() ? result.scenario : fmt::format("{} ({})", result.scenario, result.api);
}

/// A table of results, in which a scenario that goes alike on each API has one row.
class ResultTable {
 public:
  explicit ResultTable(std::vector<Cell> heading) : rows_{std::move(heading)} {}

  /// False if the row before it says the same.
  bool add(const RunResult& result, std::vector<Cell> cells) {
    const bool repeats =
        !result.api.empty() && std::exchange(last_scenario_, result.scenario) == result.scenario &&
        std::ranges::equal(cells, std::span(rows_.back()).subspan(1), {}, &Cell::text, &Cell::text);
    if (repeats) {
      rows_.back().front().text = result.scenario;
    } else {
      cells.insert(cells.begin(), {name_with_api(result)});
      rows_.push_back(std::move(cells));
    }
    return !repeats;
  }

  void show(Page& page) const {
    page.table(rows_);
    page.line();
  }

 private:
  Rows rows_;
  std::string last_scenario_;
};

void show_moments(Page& page, const std::vector<Moment>& moments) {
  Rows rows;
  for (const auto& [at, party, text] : moments) {
    rows.push_back({{fmt::format("{:3}:{:02}.{:03}", at / 1min, at % 1min / 1s, at % 1s / 1ms), Tone::quiet},
                    {enum_to_string(party, "")},
                    {text}});
  }
  page.table(rows, "   ");
}

void show_findings(Page& page, const RunResult& result, std::string_view subject) {
  if (!result.reason.empty()) {
    std::string label = fmt::format("{} is {}: ", subject, enum_to_string(result.verdict, ""));
    // A reason may end in some lines of the subject's output.
    for (std::size_t start = 0; start < result.reason.size();) {
      const std::size_t end = std::min(result.reason.find('\n', start), result.reason.size());
      page.line("  " + std::exchange(label, "  ") + result.reason.substr(start, end - start));
      start = end + 1;
    }
  }
  for (const Finding& violation : result.violations) {
    const std::string broken = violation.rule == expectation_rule ? "an expectation" : violation.rule;
    page.line(fmt::format("  {} breaks {}: {}", subject, broken, violation.message));
    show_moments(page, violation.evidence);
  }
  for (const Finding& note : result.notes) {
    const std::string unbound = note.rule == expectation_rule
                                    ? fmt::format(R"(an expectation, since {} is not "exact")", subject)
                                    : fmt::format("{}, which {} does not promise", note.rule, subject);
    page.line(fmt::format("  note on {}: {}", unbound, note.message), Tone::quiet);
  }
  if (result.verdict == Verdict::fail || result.verdict == Verdict::inconclusive) {
    page.line("  replay: " + shell_line(result.replay), Tone::quiet);
  }
}

void show_heading(Page& page, const RunResult& result, std::string_view label, Tone tone) {
  page.line(fmt::format("{} {}", label, name_with_api(result)), tone);
  page.line("  " + result.title, Tone::quiet);
}

template <class Enum, std::size_t Count>
std::string tally(const std::vector<Enum>& values, const std::array<std::string_view, Count>& names) {
  std::vector<std::string> parts;
  for (std::size_t index = 0; index < Count; ++index) {
    const auto count = std::ranges::count(values, static_cast<Enum>(index));
    if (count > 0) parts.push_back(fmt::format("{} {}", count, names.at(index)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

void show_summary(Page& page, Exit exit, const std::string& counts, std::uint64_t seed) {
  const std::string rest = fmt::format(": {} (seed {})", counts, seed);
  if (exit == Exit::all_held) page.line("OK" + rest, Tone::good);
  if (exit == Exit::broken) page.line("FAILED" + rest, Tone::bad);
  if (exit == Exit::interrupted) page.line("INTERRUPTED" + rest, Tone::unsure);
  if (exit == Exit::no_verdict) page.line("NO VERDICT" + rest, Tone::unsure);
}

Cell change_cell(const CompareReport& report, const Comparison& comparison) {
  std::string text(name_of(comparison.change));
  if (!comparison.missing_fix.empty() && comparison.change != Change::regressed) text += ", fix missing";
  if (fails_the_gate(report, comparison)) return {text, Tone::bad};
  return {text, comparison.change == Change::fixed ? Tone::good : Tone::quiet};
}

bool needs_explaining(const CompareReport& report, const Comparison& comparison) {
  return fails_the_gate(report, comparison) || comparison.head.verdict == Verdict::fail ||
         comparison.head.verdict == Verdict::inconclusive || comparison.base.verdict == Verdict::inconclusive;
}

/// One fault can fail dozens of scenarios, whose events all tell the same. Then one for each rule is enough.
void show_fixes(Page& page, const std::vector<const Comparison*>& fixes, std::string_view base) {
  constexpr std::size_t few = 8;
  std::set<std::string_view> rules_shown;
  std::size_t left_out = 0;
  for (const Comparison* fix : fixes) {
    if (!rules_shown.insert(fix->base.violations.front().rule).second && fixes.size() > few) {
      ++left_out;
      continue;
    }
    show_heading(page, fix->head, "fixed", Tone::good);
    show_findings(page, fix->base, base);
    page.line();
  }
  if (left_out == 0) return;
  page.line(
      fmt::format("{} more scenarios are fixed under the same rules. Name one to see its events.", left_out),
      Tone::quiet);
  page.line();
}

}  // namespace

std::string to_terminal(const RunReport& report, bool coloured) {
  Page page(coloured);
  ResultTable table({{"Scenario", Tone::heading}, {report.subject, Tone::heading}});
  std::vector<const RunResult*> distinct;
  std::vector<Verdict> verdicts;
  for (const RunResult& result : report.results) {
    Cell cell = outcome(result);
    if (result.verdict == Verdict::skipped) cell.text += ": " + result.reason;
    if (table.add(result, {cell}) || rules_noted(result) != rules_noted(*distinct.back())) {
      distinct.push_back(&result);
    }
    verdicts.push_back(result.verdict);
    if (result.trace.empty()) continue;
    show_heading(page, result, "trace of", Tone::heading);
    show_moments(page, result.trace);
    page.line();
  }
  table.show(page);

  // Failures last, where a terminal leaves them in view.
  for (const Verdict verdict : {Verdict::pass, Verdict::inconclusive, Verdict::fail}) {
    for (const RunResult* result : distinct) {
      if (result->verdict != verdict || (verdict == Verdict::pass && result->notes.empty())) continue;
      show_heading(page, *result, enum_to_string(verdict, ""), outcome(*result).tone);
      show_findings(page, *result, report.subject);
      page.line();
    }
  }
  constexpr std::array<std::string_view, 4> names{"passed", "failed", "inconclusive", "skipped"};
  show_summary(page, exit_for(report), tally(verdicts, names), report.seed);
  return page.text();
}

std::string to_terminal(const CompareReport& report, bool coloured) {
  Page page(coloured);
  ResultTable table({{"Scenario", Tone::heading},
                     {report.base, Tone::heading},
                     {report.head, Tone::heading},
                     {"Change", Tone::heading}});
  std::vector<const Comparison*> to_explain;
  std::vector<const Comparison*> fixes;
  std::vector<Change> changes;
  for (const Comparison& comparison : report.results) {
    changes.push_back(comparison.change);
    if (!table.add(comparison.head, {outcome(comparison.base, false), outcome(comparison.head),
                                     change_cell(report, comparison)})) {
      continue;
    }
    if (needs_explaining(report, comparison)) {
      to_explain.push_back(&comparison);
    } else if (comparison.change == Change::fixed) {
      fixes.push_back(&comparison);
    }
  }
  show_fixes(page, fixes, report.base);
  table.show(page);

  for (const Comparison* explained : to_explain) {
    const Comparison& comparison = *explained;
    show_heading(page, comparison.head, name_of(comparison.change), Tone::bad);
    if (!comparison.missing_fix.empty()) {
      page.line("  the expected fix is missing: " + comparison.missing_fix);
    }
    if (comparison.base.verdict == Verdict::inconclusive) show_findings(page, comparison.base, report.base);
    show_findings(page, comparison.head, report.head);
    page.line();
  }
  constexpr std::array<std::string_view, 5> names{"fixed", "regressed", "unchanged", "still failing",
                                                  "not compared"};
  show_summary(page, exit_for(report), tally(changes, names), report.seed);
  return page.text();
}

std::string to_terminal(const CampaignReport& report, bool coloured, const std::string& folder) {
  Page page(coloured);
  ResultTable table({{"Scenario", Tone::heading}, {report.subject, Tone::heading}});
  for (const RunResult& result : report.results) {
    Cell cell = outcome(result, false);
    if (!result.reason.empty()) cell.text += ": " + result.reason;
    table.add(result, {cell});
  }
  if (!report.results.empty()) table.show(page);
  if (!report.unreached.empty()) {
    page.line("Never reached", Tone::heading);
    for (const std::string& label : report.unreached) page.line("  " + label, Tone::quiet);
    page.line();
  }
  const SortedFailures failures = sort_failures(report);
  for (const Failure* failure : failures.distinct) {
    page.line(
        fmt::format("{} breaks {}: {}", report.subject, failure->finding.rule, failure->finding.message),
        Tone::bad);
    page.line(fmt::format("  first in run {}, and in {} in all; shrunk to {} steps", failure->run + 1,
                          failure->count, failure->steps),
              Tone::quiet);
    show_moments(page, failure->finding.evidence);
    page.line("  replay: " + shell_line({"quotasim", "run", folder + "/" + failure->file, "--subject",
                                         report.subject_argument}),
              Tone::quiet);
    page.line();
  }
  std::string counts = fmt::format("{} runs, {} of them with a recovery", report.runs, report.recoveries);
  if (report.skipped > 0) counts += fmt::format(" and {} skipped", report.skipped);
  if (!failures.distinct.empty()) {
    counts += fmt::format("; {} distinct {}", failures.distinct.size(),
                          failures.distinct.size() == 1 ? "failure" : "failures");
  }
  show_summary(page, exit_for(report), counts, report.seed);
  return page.text();
}

}  // namespace quotasim::reports
