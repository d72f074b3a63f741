#include "reports/terminal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/describe/enum_to_string.hpp>
#include <map>
#include <span>
#include <utility>

#include "reports/text.hpp"
#include "reports/wording.hpp"

namespace quotasim::reports {
namespace {

/// One cause can touch dozens of scenarios, which all tell the same. Beyond this many, one example is enough.
constexpr std::size_t few = 8;

Tone tone_of(const RunResult& result) {
  if (result.fails_the_run()) return Tone::bad;
  if (result.verdict == Verdict::skipped) return Tone::quiet;
  return result.verdict == Verdict::pass ? Tone::good : Tone::unsure;
}

Cell outcome(const RunResult& result, bool with_holds = true) {
  Cell cell{outcome_of(result), tone_of(result)};
  std::set<std::string_view> reasons;
  for (const HeldRequest& held : result.holds) reasons.insert(held.reason);
  if (with_holds && result.verdict == Verdict::pass && !reasons.empty()) {
    cell.text += fmt::format(", held: {}", fmt::join(reasons, ", "));
  }
  return cell;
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
    if (rows_.size() == 1) return;
    page.table(rows_);
    page.line();
  }

 private:
  std::vector<std::vector<Cell>> rows_;
  std::string last_scenario_;
};

/// The reasons for which many results were skipped. Each gets one line instead of their rows.
class CommonSkips {
 public:
  void count(const RunResult& result) {
    if (result.verdict == Verdict::skipped) ++counts_[result.reason];
  }
  bool covers(const RunResult& result) const {
    return result.verdict == Verdict::skipped && counts_.at(result.reason) > few;
  }
  void show(Page& page) const {
    bool shown = false;
    for (const auto& [reason, count] : counts_) {
      if (count > few) page.line(fmt::format("{} skipped: {}", count, reason), Tone::quiet);
      shown = shown || count > few;
    }
    if (shown) page.line();
  }

 private:
  std::map<std::string_view, std::size_t> counts_;
};

void show(Page& page, const Explanation& lines) {
  for (const auto& [kind, text] : lines) {
    page.line((kind == Line::Kind::event ? "   " : "  ") + text,
              kind == Line::Kind::aside ? Tone::quiet : Tone::plain);
  }
  page.line();
}

void show(Page& page, const RunResult& result, const Cell& label, const Explanation& lines) {
  page.line(fmt::format("{} {}", label.text, name_with_api(result)), label.tone);
  page.line("  " + result.title, Tone::quiet);
  show(page, lines);
}

template <class Report>
std::string with_summary(Page& page, const Report& report) {
  const Exit exit = exit_for(report);
  const Tone unless_held = exit == Exit::broken ? Tone::bad : Tone::unsure;
  page.line(summary_of(report), exit == Exit::all_held ? Tone::good : unless_held);
  return page.text();
}

void show_notes(Page& page, const RunReport& report) {
  std::map<std::string_view, std::vector<const RunResult*>> by_rule;
  std::vector<const RunResult*> noted;
  for (const RunResult& result : report.results) {
    for (const Finding& note : result.notes) {
      std::vector<const RunResult*>& results = by_rule[note.rule];
      if (results.empty() || results.back() != &result) results.push_back(&result);
    }
    if (!needs_explaining(result) && !(result.notes.empty() && result.unconfirmed.empty())) {
      noted.push_back(&result);
    }
  }
  const bool are_many = noted.size() > few;
  for (const RunResult* result : noted) {
    if (are_many && result->unconfirmed.empty()) continue;
    show(page, *result, outcome(*result, false), explain(*result, report.subject));
  }
  if (!are_many || by_rule.empty()) return;
  std::vector<std::vector<Cell>> rows{
      {{"Not promised", Tone::heading}, {"Broken in", Tone::heading}, {"Such as", Tone::heading}}};
  for (const auto& [rule, results] : by_rule) {
    rows.push_back(
        {{std::string(rule)}, {std::to_string(results.size())}, {name_with_api(*results.front())}});
  }
  page.table(rows);
  page.line();
}

Cell change_cell(const CompareReport& report, const Comparison& comparison) {
  if (fails_the_gate(report, comparison)) return {change_of(comparison), Tone::bad};
  return {change_of(comparison), comparison.change == Change::fixed ? Tone::good : Tone::quiet};
}

void show_fixes(Page& page, const std::vector<const Comparison*>& fixes, const CompareReport& report) {
  std::set<std::string_view> rules_shown;
  std::size_t left_out = 0;
  for (const Comparison* fix : fixes) {
    if (rules_shown.insert(fix->base.violations.front().rule).second || fixes.size() <= few) {
      show(page, fix->head, change_cell(report, *fix), explain(*fix, report));
    } else {
      ++left_out;
    }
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
  CommonSkips skips;
  for (const RunResult& result : report.results) skips.count(result);
  std::vector<const RunResult*> to_explain;
  for (const RunResult& result : report.results) {
    if (skips.covers(result)) continue;
    Cell cell = outcome(result);
    if (result.verdict == Verdict::skipped) cell.text += ": " + result.reason;
    if (table.add(result, {cell}) && needs_explaining(result)) to_explain.push_back(&result);
    if (result.trace.empty()) continue;
    Explanation trace;
    for (const Moment& moment : result.trace) trace.push_back({Line::Kind::event, describe(moment)});
    show(page, result, {"trace of", Tone::heading}, trace);
  }
  table.show(page);
  skips.show(page);
  show_notes(page, report);
  // Failures last, where a terminal leaves them in view.
  for (const Verdict verdict : {Verdict::inconclusive, Verdict::pass, Verdict::fail}) {
    for (const RunResult* result : to_explain) {
      if (result->verdict != verdict) continue;
      show(page, *result, {boost::describe::enum_to_string(verdict, ""), tone_of(*result)},
           explain(*result, report.subject));
    }
  }
  return with_summary(page, report);
}

std::string to_terminal(const CompareReport& report, bool coloured) {
  Page page(coloured);
  ResultTable table({{"Scenario", Tone::heading},
                     {report.base, Tone::heading},
                     {report.head, Tone::heading},
                     {"Change", Tone::heading}});
  CommonSkips skips;
  for (const Comparison& comparison : report.results) {
    if (comparison.base.verdict == Verdict::skipped) skips.count(comparison.head);
  }
  std::vector<const Comparison*> to_explain;
  std::vector<const Comparison*> fixes;
  for (const Comparison& comparison : report.results) {
    const bool explained = needs_explaining(comparison, report);
    if ((!explained && comparison.base.verdict == Verdict::skipped && skips.covers(comparison.head)) ||
        !table.add(comparison.head, {outcome(comparison.base, false), outcome(comparison.head),
                                     change_cell(report, comparison)})) {
      continue;
    }
    if (explained) to_explain.push_back(&comparison);
    if (!explained && comparison.change == Change::fixed) fixes.push_back(&comparison);
  }
  show_fixes(page, fixes, report);
  table.show(page);
  skips.show(page);
  for (const Comparison* comparison : to_explain) {
    show(page, comparison->head, {change_of(*comparison), Tone::bad}, explain(*comparison, report));
  }
  for (const std::string& origin : origins_of(report)) page.line(origin, Tone::quiet);
  return with_summary(page, report);
}

std::string to_terminal(const CampaignReport& report, bool coloured) {
  Page page(coloured);
  ResultTable table({{"Scenario", Tone::heading}, {report.subject, Tone::heading}});
  for (const RunResult& result : report.results) {
    Cell cell = outcome(result, false);
    if (!result.reason.empty()) cell.text += ": " + result.reason;
    table.add(result, {cell});
  }
  table.show(page);
  if (!report.unreached.empty()) {
    page.line("Never reached", Tone::heading);
    for (const std::string& label : report.unreached) page.line("  " + label, Tone::quiet);
    page.line();
  }
  for (const Failure* failure : sort_failures(report).distinct) {
    page.line("fail " + failure->file, Tone::bad);
    show(page, explain(*failure, report));
  }
  return with_summary(page, report);
}

}  // namespace quotasim::reports
