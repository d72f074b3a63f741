#pragma once

#include <filesystem>
#include <span>

#include "conformance/runner/runner.hpp"
#include "reports/campaign.hpp"

/// Many runs in search of failures. In the simulator, what is found depends on the seed and on nothing else
/// here.
namespace quotasim::explore {

struct Plan {
  std::uint64_t seed = 1;
  unsigned jobs = 1;
  /// Where each failure is saved as soon as it is found.
  std::filesystem::path folder;
  bool stops_at_first_failure = false;
  /// Of all shards together. For `explore` only, as are the next two.
  std::optional<std::uint64_t> runs;
  std::optional<history::Duration> time;
  reports::Shard shard;
  bool keeps_timelines = false;
  /// Called a few times a second, from the caller's thread.
  std::function<void(std::uint64_t runs, std::size_t failures)> show_progress = [](std::uint64_t,
                                                                                   std::size_t) {};
};

reports::CampaignReport explore(runner::Subject& subject, const Plan& plan);
reports::CampaignReport sweep(std::span<const scenario::Scenario> scenarios, runner::Subject& subject,
                              const Plan& plan);

/// The story that this thread is playing, for a handler of fatal signals to print. Empty if there is none.
std::string_view story_under_way();

}  // namespace quotasim::explore
