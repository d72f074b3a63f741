#include "reports/terminal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/describe/enum_to_string.hpp>
#include <set>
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
    page.line(fmt::format("  note on {}, which {} does not promise: {}", note.rule, subject, note.message),
              Tone::quiet);
  }
  if (result.verdict == Verdict::fail || result.verdict == Verdict::inconclusive) {
    page.line("  replay: " + shell_line(result.replay), Tone::quiet);
  }
}

void show_heading(Page& page, const RunResult& result, std::string_view label, Tone tone) {
  page.line(fmt::format("{} {}", label, result.scenario), tone);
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

}  // namespace

std::string to_terminal(const RunReport& report, bool coloured) {
  Page page(coloured);
  Rows rows{{{"Scenario", Tone::heading}, {report.subject, Tone::heading}}};
  std::vector<Verdict> verdicts;
  for (const RunResult& result : report.results) {
    rows.push_back({{result.scenario}, outcome(result)});
    if (result.verdict == Verdict::skipped) rows.back().back().text += ": " + result.reason;
    verdicts.push_back(result.verdict);
    if (result.trace.empty()) continue;
    show_heading(page, result, "trace of", Tone::heading);
    show_moments(page, result.trace);
    page.line();
  }
  page.table(rows);
  page.line();
  // Failures last, where a terminal leaves them in view.
  for (const Verdict verdict : {Verdict::pass, Verdict::inconclusive, Verdict::fail}) {
    for (const RunResult& result : report.results) {
      if (result.verdict != verdict || (verdict == Verdict::pass && result.notes.empty())) continue;
      show_heading(page, result, enum_to_string(verdict, ""), outcome(result).tone);
      show_findings(page, result, report.subject);
      page.line();
    }
  }
  constexpr std::array<std::string_view, 4> names{"passed", "failed", "inconclusive", "skipped"};
  show_summary(page, exit_for(report), tally(verdicts, names), report.seed);
  return page.text();
}

std::string to_terminal(const CompareReport& report, bool coloured) {
  Page page(coloured);
  Rows rows{{{"Scenario", Tone::heading},
             {report.base, Tone::heading},
             {report.head, Tone::heading},
             {"Change", Tone::heading}}};
  std::vector<Change> changes;
  for (const Comparison& comparison : report.results) {
    rows.push_back({{comparison.head.scenario},
                    outcome(comparison.base, false),
                    outcome(comparison.head),
                    change_cell(report, comparison)});
    changes.push_back(comparison.change);
    if (comparison.change != Change::fixed || needs_explaining(report, comparison)) continue;
    show_heading(page, comparison.head, "fixed", Tone::good);
    show_findings(page, comparison.base, report.base);
    page.line();
  }
  page.table(rows);
  page.line();
  for (const Comparison& comparison : report.results) {
    if (!needs_explaining(report, comparison)) continue;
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

}  // namespace quotasim::reports
