#pragma once

#include "conformance/runner/runner.hpp"
#include "reports/campaign.hpp"

/// What each command does once its arguments are read. Each throws io::InputError before it runs anything.
namespace quotasim::cli {

struct Arguments {
  std::vector<std::string> which;
  std::string subject = "head";
  std::string base = "baseline";
  std::string head = "head";
  /// For `run`, only `head_revision`.
  std::optional<std::string> base_revision;
  std::optional<std::string> head_revision;
  bool waits_for_real = false;
  std::vector<std::string> expect_fixed;
  std::optional<history::Api> api;
  std::optional<std::string> out;
  runner::Options options;

  std::optional<std::uint64_t> runs;
  std::optional<history::Duration> time;
  std::optional<unsigned> jobs;
  reports::Shard shard;
  bool fail_fast = false;
};

reports::Exit list(const Arguments& arguments);
reports::Exit run(const Arguments& arguments);
reports::Exit compare(const Arguments& arguments);

}  // namespace quotasim::cli
