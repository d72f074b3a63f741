#include "reports/campaign.hpp"

#include <algorithm>
#include <cctype>
#include <tuple>
#include <utility>

namespace quotasim::reports {

std::string cause_of(const Finding& finding) {
  std::string cause = finding.rule + ": ";
  bool in_name = false;
  bool in_number = false;
  for (const char letter : finding.message) {
    // A duration such as 1h2.5s is one number.
    const bool was_in_number = in_number;
    in_number = std::isdigit(static_cast<unsigned char>(letter)) != 0 ||
                (in_number && std::string_view(".hms").contains(letter));
    if (letter == '"' && !std::exchange(in_name, !in_name)) cause += "X";
    if (in_name || letter == '"' || (in_number && was_in_number)) continue;
    cause += in_number ? 'N' : letter;
  }
  return cause;
}

SortedFailures sort_failures(const CampaignReport& report) {
  std::vector<const Failure*> failures;
  failures.reserve(report.failures.size());
  for (const Failure& failure : report.failures) failures.push_back(&failure);
  // A rule that binds every subject says more than one that binds only the library.
  std::ranges::sort(failures, {}, [](const Failure* one) {
    return std::tuple(one->finding.rule.starts_with("exact-"), one->causes.size(), one->run, one->file);
  });
  SortedFailures sorted;
  for (const Failure* failure : failures) {
    const bool echoes = std::ranges::any_of(sorted.distinct, [&](const Failure* plainer) {
      return failure->causes.contains(cause_of(plainer->finding));
    });
    (echoes ? sorted.echoes : sorted.distinct).push_back(failure);
  }
  std::ranges::sort(sorted.distinct, {}, [](const Failure* one) { return std::tie(one->run, one->file); });
  return sorted;
}

std::vector<std::string> replay_of(const Failure& failure, const CampaignReport& report) {
  std::vector<std::string> words{"quotasim", "run", report.folder + "/" + failure.file, "--subject",
                                 report.subject_argument};
  if (report.waits_for_real) words.emplace_back("--wait-for-real");
  return words;
}

Exit exit_for(const CampaignReport& report) {
  const Exit of_results =
      report.command == "sweep" ? exit_for(RunReport{.results = report.results}) : Exit::all_held;
  if (!report.failures.empty() || of_results == Exit::broken) return Exit::broken;
  if (report.interrupted) return Exit::interrupted;
  return report.runs == report.skipped ? Exit::no_verdict : of_results;
}

}  // namespace quotasim::reports
