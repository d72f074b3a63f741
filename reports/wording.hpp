#pragma once

#include "reports/campaign.hpp"

/// The words that the reports share.
namespace quotasim::reports {

std::string name_with_api(const RunResult& result);
/// Such as "pass" or "FAIL output-intact".
std::string outcome_of(const RunResult& result);
std::string change_of(const Comparison& comparison);
/// Such as "3 passed, 1 failed", after "OK" or another word for the exit code.
std::string summary_of(const RunReport& report);
std::string summary_of(const CompareReport& report);
std::string summary_of(const CampaignReport& report);
std::string describe(const Origin& origin);
/// A line for each side that is a real process.
std::vector<std::string> origins_of(const CompareReport& report);

struct Line {
  enum class Kind : std::uint8_t { statement, aside, event };

  Kind kind = Kind::statement;
  std::string text;
};

/// A paragraph that explains one result. No text in it is escaped yet.
using Explanation = std::vector<Line>;

/// Its reason, each broken rule with its proof, and how to replay it.
Explanation explain(const RunResult& result, std::string_view subject);
Explanation explain(const Comparison& comparison, const CompareReport& report);
Explanation explain(const Failure& failure, const CampaignReport& report);
std::string describe(const Moment& moment);

/// Whether a reader must be told why, and not only what.
bool needs_explaining(const RunResult& result);
bool needs_explaining(const Comparison& comparison, const CompareReport& report);

}  // namespace quotasim::reports
