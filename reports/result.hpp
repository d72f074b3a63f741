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
  /// What the rule demands, in one sentence.
  std::string demand;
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
  /// What a real process broke once, and not again when it was started afresh and alone.
  std::vector<Finding> unconfirmed;
  /// The reason that the subject file gives for it, if it lists this result.
  std::string known_failure;
  /// As the subject reported them at the end.
  std::vector<HeldRequest> holds;
  /// Absent if no control was run.
  std::optional<bool> control_recovered;
  std::string trace_hash;
  /// Every event, if asked for.
  std::vector<Moment> trace;
  /// The same, packed for the HTML report, if asked for.
  std::string timeline;
  /// The end of what a real process printed.
  std::string output;
  /// The words of a command that runs this again.
  std::vector<std::string> replay;

  bool breaks(std::string_view rule) const;
  bool fails_as_known() const { return verdict == Verdict::fail && !known_failure.empty(); }
  bool is_wrongly_listed() const { return verdict == Verdict::pass && !known_failure.empty(); }
  bool fails_the_run() const {
    return (verdict == Verdict::fail && !fails_as_known()) || is_wrongly_listed();
  }
};

/// Which code a real process was, and how it was run.
struct Origin {
  /// Empty unless it was built from a revision.
  std::string commit;
  /// Whether the working tree's changes were on top of that commit.
  bool has_changes = false;
  std::string folder;
  std::vector<std::string> build;
  std::vector<std::string> start;
};

struct RunReport {
  std::string subject;
  std::uint64_t seed = 0;
  std::vector<RunResult> results;
  std::optional<Origin> origin;
};

enum class Change : std::uint8_t { fixed, regressed, unchanged, still_failing, not_compared };

struct Comparison {
  RunResult base;
  RunResult head;
  Change change = Change::unchanged;
  /// Why the fix that was expected here is not shown. Empty if none is missing.
  std::string missing_fix;

  bool is_inconclusive() const {
    return base.verdict == Verdict::inconclusive || head.verdict == Verdict::inconclusive;
  }
};

struct CompareReport {
  std::string base;
  std::string head;
  std::uint64_t seed = 0;
  /// The library's own head must pass outright: a fault in code that both sides share changes nothing between
  /// them.
  bool head_must_pass = false;
  std::vector<Comparison> results;
  std::optional<Origin> base_origin;
  std::optional<Origin> head_origin;
};

enum class Exit : std::uint8_t { all_held = 0, broken = 1, bad_input = 2, no_verdict = 3, interrupted = 130 };

std::string_view name_of(Change change);
Change change_between(const RunResult& base, const RunResult& head);
bool fails_the_gate(const CompareReport& report, const Comparison& comparison);
Exit exit_for(const RunReport& report);
Exit exit_for(const CompareReport& report);

}  // namespace quotasim::reports
