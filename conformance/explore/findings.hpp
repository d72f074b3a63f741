#pragma once

#include <filesystem>
#include <map>
#include <mutex>

#include "conformance/explore/draft.hpp"
#include "conformance/runner/runner.hpp"
#include "reports/campaign.hpp"

namespace quotasim::explore {

/// A trial's violations. A subject that died or never settled counts as having broken the rule "breakdown".
std::vector<reports::Finding> violations_in(const runner::Trial& trial);

/// The failures of a campaign, one for each cause. Several threads may add to it at once. Whichever order
/// they come in, the earliest run of each cause is the one that is kept.
class Findings {
 public:
  Findings(runner::Subject& subject, std::filesystem::path folder)
      : subject_(subject), folder_(std::move(folder)) {}

  /// Shrinks and saves the run, for each cause of which it is the earliest so far.
  void add(std::uint64_t run, std::uint64_t seed, const Draft& draft,
           const std::vector<reports::Finding>& violations);

  std::size_t size() const;
  std::vector<reports::Failure> all() const;

 private:
  bool claim(const std::string& cause, std::uint64_t run);
  reports::Failure shrunk(Draft& draft, const reports::Finding& violation);

  runner::Subject& subject_;
  std::filesystem::path folder_;
  mutable std::mutex mutex_;
  std::map<std::string, reports::Failure> by_cause_;
};

}  // namespace quotasim::explore
