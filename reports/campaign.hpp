#pragma once

#include <set>

#include "reports/result.hpp"

/// The result of many runs: an exploration or a sweep.
namespace quotasim::reports {

inline constexpr std::string_view breakdown_rule = "breakdown";

/// The rule and the message, without the names and numbers that differ from run to run.
std::string cause_of(const Finding& finding);

/// The earliest run that failed from one cause, shrunk.
struct Failure {
  /// From 0, over all shards.
  std::uint64_t run = 0;
  std::uint64_t seed = 0;
  /// As the shrunk story gives it.
  Finding finding;
  /// Below the campaign's folder.
  std::string file;
  std::size_t steps = 0;
  /// How many runs failed from this cause.
  std::uint64_t count = 0;
  /// Each cause from which the shrunk story fails.
  std::set<std::string> causes;
  /// Of the shrunk story, packed for the HTML report. A merged campaign has none.
  std::string timeline;
};

struct Shard {
  /// From 1.
  std::uint64_t index = 1;
  std::uint64_t count = 1;
};

struct CampaignReport {
  std::string command;
  std::string subject;
  /// What selects the subject on the command line.
  std::string subject_argument;
  bool waits_for_real = false;
  /// Where the failures' files are.
  std::string folder;
  std::uint64_t seed = 0;
  Shard shard;
  bool interrupted = false;
  std::uint64_t runs = 0;
  std::uint64_t events = 0;
  /// Runs in which a request got its answer from a continuation or from another key.
  std::uint64_t recoveries = 0;
  /// Runs that needed something which the subject lacks.
  std::uint64_t skipped = 0;
  std::vector<Failure> failures;
  std::vector<std::string> unreached;
  /// For a sweep: one for each scenario and API.
  std::vector<RunResult> results;
};

/// One fault can break several rules. A failure is an echo if even its shrunk story shows another's cause.
struct SortedFailures {
  std::vector<const Failure*> distinct;
  std::vector<const Failure*> echoes;
};

SortedFailures sort_failures(const CampaignReport& report);
std::vector<std::string> replay_of(const Failure& failure, const CampaignReport& report);
Exit exit_for(const CampaignReport& report);

}  // namespace quotasim::reports
