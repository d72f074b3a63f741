#include "reports/digest.hpp"

#include <fmt/core.h>

#include "reports/text.hpp"

namespace quotasim::reports {
namespace {

using Standing = Digest::Standing;

Digest::Case case_of(const RunResult& result, std::string_view subject) {
  Standing standing = result.fails_as_known() ? Standing::noteworthy : Standing::fine;
  if (result.verdict == Verdict::skipped) standing = Standing::skipped;
  if (result.verdict == Verdict::inconclusive) standing = Standing::unjudged;
  if (result.fails_the_run()) standing = Standing::broken;
  return {.name = name_with_api(result),
          .title = result.title,
          .standing = standing,
          .label = outcome_of(result),
          .explanation = explain(result, subject),
          .output = result.output};
}

Standing standing_of(const Comparison& comparison, const CompareReport& report) {
  if (fails_the_gate(report, comparison)) return Standing::broken;
  if (needs_explaining(comparison, report)) return Standing::unjudged;
  if (comparison.change == Change::not_compared) return Standing::skipped;
  return comparison.change == Change::unchanged ? Standing::fine : Standing::noteworthy;
}

}  // namespace

Digest digest_of(const RunReport& report) {
  Digest digest{.heading = "quotasim run: " + report.subject, .summary = summary_of(report)};
  if (report.origin) digest.facts.push_back(describe(*report.origin));
  for (const RunResult& result : report.results) digest.cases.push_back(case_of(result, report.subject));
  return digest;
}

Digest digest_of(const CompareReport& report) {
  Digest digest{.heading = fmt::format("quotasim compare: {} → {}", report.base, report.head),
                .summary = summary_of(report),
                .facts = origins_of(report)};
  for (const Comparison& comparison : report.results) {
    digest.cases.push_back({.name = name_with_api(comparison.head),
                            .title = comparison.head.title,
                            .standing = standing_of(comparison, report),
                            .label = fmt::format("{}: {} → {}", change_of(comparison),
                                                 outcome_of(comparison.base), outcome_of(comparison.head)),
                            .explanation = explain(comparison, report),
                            .output = comparison.head.output});
  }
  return digest;
}

Digest digest_of(const CampaignReport& report) {
  Digest digest{.heading = fmt::format("quotasim {}: {}", report.command, report.subject),
                .summary = summary_of(report)};
  for (const std::string& label : report.unreached) digest.facts.push_back("never reached: " + label);
  for (const RunResult& result : report.results) digest.cases.push_back(case_of(result, report.subject));
  for (const Failure* failure : sort_failures(report).distinct) {
    digest.cases.push_back({.name = failure->file,
                            .title = failure->finding.message,
                            .standing = Standing::broken,
                            .label = "FAIL " + failure->finding.rule,
                            .explanation = explain(*failure, report)});
  }
  // The campaign is a case too, since a CI server takes a file without any for a mistake.
  const bool was_judged = !report.interrupted && report.runs > report.skipped;
  digest.cases.push_back({.name = report.command,
                          .standing = was_judged ? Standing::fine : Standing::unjudged,
                          .label = digest.summary});
  return digest;
}

std::string plain_text(const Explanation& explanation) {
  std::string text;
  for (const Line& line : explanation) text += printable(line.text) + "\n";
  return text;
}

}  // namespace quotasim::reports
