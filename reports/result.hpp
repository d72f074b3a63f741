#pragma once

#include <cstdint>

#include "fixtures/history/facts.hpp"

/// The one model from which every report is written.
namespace quotasim::reports {

BOOST_DEFINE_ENUM_CLASS(Verdict, pass, fail, inconclusive, skipped)

/// An event of the history, in words.
struct Moment {
  history::Time at{};
  history::Party party = history::Party::runner;
  std::string text;
};

/// A broken rule, or a broken expectation of the scenario.
struct Finding {
  std::string rule;
  std::string message;
  std::vector<Moment> evidence;
};

inline constexpr std::string_view expectation_rule = "expectation";

struct HeldRequest {
  std::string request;
  std::string reason;
};

struct RunResult {
  std::string scenario;
  std::string title;
  /// Empty unless it is a relay scenario.
  std::string api;
  Verdict verdict = Verdict::pass;
  /// Why it is inconclusive or skipped.
  std::string reason;
  std::vector<Finding> violations;
  /// Breaches of promises that the subject does not make.
  std::vector<Finding> notes;
  /// As the subject reported them at the end.
  std::vector<HeldRequest> holds;
  /// Absent if no control was run.
  std::optional<bool> control_recovered;
  std::string trace_hash;
  /// Every event, if asked for.
  std::vector<Moment> trace;
  /// The words of a command that runs this again.
  std::vector<std::string> replay;

  bool breaks(std::string_view rule) const;
};

struct RunReport {
  std::string subject;
  std::uint64_t seed = 0;
  std::vector<RunResult> results;
};

enum class Change : std::uint8_t { fixed, regressed, unchanged, still_failing, not_compared };

struct Comparison {
  RunResult base;
  RunResult head;
  Change change = Change::unchanged;
  /// Why the fix that was expected here is not shown. Empty if none is missing.
  std::string missing_fix;
};

struct CompareReport {
  std::string base;
  std::string head;
  std::uint64_t seed = 0;
  /// The library's own head must pass outright: a fault in code that both sides share changes nothing between
  /// them.
  bool head_must_pass = false;
  std::vector<Comparison> results;
};

enum class Exit : std::uint8_t { all_held = 0, broken = 1, bad_input = 2, no_verdict = 3, interrupted = 130 };

std::string_view name_of(Change change);
Change change_between(const RunResult& base, const RunResult& head);
bool fails_the_gate(const CompareReport& report, const Comparison& comparison);
Exit exit_for(const RunReport& report);
Exit exit_for(const CompareReport& report);

}  // namespace quotasim::reports
