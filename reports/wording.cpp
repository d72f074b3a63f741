#include "reports/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/describe/enum_to_string.hpp>
#include <map>
#include <utility>

#include "reports/text.hpp"

namespace quotasim::reports {
namespace {

using namespace std::chrono_literals;
using boost::describe::enum_to_string;
using Kind = Line::Kind;

class Tally {
 public:
  void add(int rank, std::string_view name) { ++counts_[{rank, name}]; }

  std::string text() const {
    std::vector<std::string> parts;
    parts.reserve(counts_.size());
    for (const auto& [kind, count] : counts_) parts.push_back(fmt::format("{} {}", count, kind.second));
    return fmt::format("{}", fmt::join(parts, ", "));
  }

 private:
  std::map<std::pair<int, std::string_view>, std::size_t> counts_;
};

std::string with_headline(Exit exit, const std::string& counts, std::uint64_t seed) {
  std::string_view headline = "NO VERDICT";
  if (exit == Exit::all_held) headline = "OK";
  if (exit == Exit::broken) headline = "FAILED";
  if (exit == Exit::interrupted) headline = "INTERRUPTED";
  return fmt::format("{}: {} (seed {})", headline, counts, seed);
}

void add_violation(Explanation& lines, const Finding& violation, std::string_view subject) {
  const std::string broken = violation.rule == expectation_rule ? "an expectation" : violation.rule;
  lines.push_back({Kind::statement, fmt::format("{} breaks {}: {}", subject, broken, violation.message)});
  if (!violation.demand.empty()) lines.push_back({Kind::aside, "the rule: " + violation.demand});
  for (const Moment& moment : violation.evidence) lines.push_back({Kind::event, describe(moment)});
}

}  // namespace

std::string name_with_api(const RunResult& result) {
  return result.api.empty() ? result.scenario : fmt::format("{} ({})", result.scenario, result.api);
}

std::string outcome_of(const RunResult& result) {
  if (result.is_wrongly_listed()) return "PASSES, though listed as a known failure";
  if (result.verdict != Verdict::fail) return enum_to_string(result.verdict, "");
  std::set<std::string_view> rules;
  for (const Finding& violation : result.violations) rules.insert(violation.rule);
  return fmt::format("{} {}", result.fails_as_known() ? "known failure:" : "FAIL", fmt::join(rules, ", "));
}

std::string change_of(const Comparison& comparison) {
  const bool lacks_fix = !comparison.missing_fix.empty() && comparison.change != Change::regressed;
  return std::string(name_of(comparison.change)) + (lacks_fix ? ", fix missing" : "");
}

std::string summary_of(const RunReport& report) {
  constexpr auto names = std::to_array<std::string_view>({"passed", "failed", "inconclusive", "skipped"});
  Tally tally;
  for (const RunResult& result : report.results) {
    std::string_view name = names.at(static_cast<std::size_t>(result.verdict));
    if (result.fails_as_known()) name = "failed as known";
    if (result.is_wrongly_listed()) name = "passed though listed as failing";
    tally.add(static_cast<int>(result.verdict), name);
  }
  return with_headline(exit_for(report), tally.text(), report.seed);
}

std::string summary_of(const CompareReport& report) {
  constexpr auto names =
      std::to_array<std::string_view>({"fixed", "regressed", "unchanged", "still failing", "not compared"});
  Tally tally;
  for (const Comparison& comparison : report.results) {
    tally.add(std::to_underlying(comparison.change), names.at(std::to_underlying(comparison.change)));
  }
  return with_headline(exit_for(report), tally.text(), report.seed);
}

std::string summary_of(const CampaignReport& report) {
  std::string counts = fmt::format("{} {}, {} of them with a recovery", report.runs,
                                   report.runs == 1 ? "run" : "runs", report.recoveries);
  if (report.skipped > 0) counts += fmt::format(" and {} skipped", report.skipped);
  if (const std::size_t distinct = sort_failures(report).distinct.size(); distinct > 0) {
    counts += fmt::format("; {} distinct {}", distinct, distinct == 1 ? "failure" : "failures");
  }
  return with_headline(exit_for(report), counts, report.seed);
}

std::string describe(const Origin& origin) {
  std::string command = fmt::format("{} in {}", shell_line(origin.start), origin.folder);
  if (origin.commit.empty()) return command;
  return fmt::format("commit {}{}, run as {}", origin.commit,
                     origin.has_changes ? " with the working tree's changes" : "", command);
}

std::vector<std::string> origins_of(const CompareReport& report) {
  std::vector<std::string> lines;
  if (report.base_origin) lines.push_back(report.base + ": " + describe(*report.base_origin));
  if (report.head_origin) lines.push_back(report.head + ": " + describe(*report.head_origin));
  return lines;
}

std::string describe(const Moment& moment) {
  const history::Time at = moment.at;
  return fmt::format("{:3}:{:02}.{:03}  {:11}  {}", at / 1min, at % 1min / 1s, at % 1s / 1ms,
                     enum_to_string(moment.party, ""), moment.text);
}

Explanation explain(const RunResult& result, std::string_view subject) {
  Explanation lines;
  // A reason may end in some lines of the subject's output.
  std::string label = fmt::format("{} is {}: ", subject, enum_to_string(result.verdict, ""));
  for (std::size_t start = 0; start < result.reason.size();) {
    const std::size_t end = std::min(result.reason.find('\n', start), result.reason.size());
    lines.push_back({Kind::statement, std::exchange(label, "  ") + result.reason.substr(start, end - start)});
    start = end + 1;
  }
  for (const Finding& violation : result.violations) add_violation(lines, violation, subject);
  if (result.fails_as_known()) lines.push_back({Kind::aside, "known: " + result.known_failure});
  if (result.is_wrongly_listed()) {
    lines.push_back({Kind::statement, fmt::format(R"(it passes now, so take it out of "known_failures" ({}))",
                                                  result.known_failure)});
  }
  for (const Finding& note : result.notes) {
    const std::string unbound = note.rule == expectation_rule
                                    ? fmt::format(R"(an expectation, since {} is not "exact")", subject)
                                    : fmt::format("{}, which {} does not promise", note.rule, subject);
    lines.push_back({Kind::aside, fmt::format("note on {}: {}", unbound, note.message)});
  }
  for (const Finding& doubt : result.unconfirmed) {
    lines.push_back({Kind::aside, fmt::format("{} broke once, and not on a fresh process alone: {}",
                                              doubt.rule, doubt.message)});
  }
  if (result.verdict == Verdict::fail || result.verdict == Verdict::inconclusive) {
    lines.push_back({Kind::aside, "replay: " + shell_line(result.replay)});
  }
  return lines;
}

Explanation explain(const Comparison& comparison, const CompareReport& report) {
  Explanation lines;
  if (!comparison.missing_fix.empty()) {
    lines.push_back({Kind::statement, "the expected fix is missing: " + comparison.missing_fix});
  }
  if (comparison.base.verdict == Verdict::inconclusive || comparison.change == Change::fixed) {
    std::ranges::move(explain(comparison.base, report.base), std::back_inserter(lines));
  }
  std::ranges::move(explain(comparison.head, report.head), std::back_inserter(lines));
  return lines;
}

Explanation explain(const Failure& failure, const CampaignReport& report) {
  Explanation lines;
  add_violation(lines, failure.finding, report.subject);
  lines.push_back({Kind::aside, fmt::format("first in run {}, and in {} in all; shrunk to {} steps",
                                            failure.run + 1, failure.count, failure.steps)});
  lines.push_back({Kind::aside, "replay: " + shell_line(replay_of(failure, report))});
  return lines;
}

bool needs_explaining(const RunResult& result) {
  return result.fails_the_run() || result.verdict == Verdict::inconclusive;
}

bool needs_explaining(const Comparison& comparison, const CompareReport& report) {
  return fails_the_gate(report, comparison) || comparison.is_inconclusive();
}

}  // namespace quotasim::reports
