#pragma once

#include <filesystem>

#include "conformance/rules/rules.hpp"
#include "fixtures/script.hpp"
#include "fixtures/setting.hpp"

/// A story of faults, as data.
namespace quotasim::scenario {

using history::Duration;
using history::Marker;

BOOST_DEFINE_ENUM_CLASS(Kind, relay, worker)

inline bool applies_to(const rules::Rule& rule, Kind kind) {
  return rule.scope != (kind == Kind::relay ? rules::Scope::workers : rules::Scope::relays);
}

/// `key` is whichever is used next, and `other_keys` all but the one that was used last.
BOOST_DEFINE_ENUM_CLASS(Supply, antigravity, subscription, key, other_keys, keys)

struct Send : fixtures::Writing {
  history::Channel via = history::Channel::lark;
};
struct Edit {
  Marker message;
};
struct Recall {
  Marker message;
  Duration late{};
};
struct Redeliver {
  Marker message;
};
/// Whatever is absent stays as it is.
struct ChangePolicy {
  std::optional<bool> owner_allowed;
  std::optional<bool> steward;
  std::optional<history::Executor> executor;
  std::optional<bool> flexible;
  std::optional<bool> steward_api_pool;
  std::optional<bool> rebound;

  history::Policy applied_to(const history::Policy& policy) const;
};
struct Request : fixtures::Question {
  /// The story goes on once upstream has it, and does not wait for its answer.
  bool in_background = false;
};
struct Exhaust {
  Supply supply = Supply::antigravity;
  fixtures::KeyFault fault;
};
struct Restore {
  Supply supply = Supply::antigravity;
};
struct NextRun {
  history::Executor on = history::Executor::antigravity;
  fixtures::RunScript script;
};
struct NextAnswer {
  fixtures::AnswerScript script;
};
struct BreakBody {
  fixtures::BodyBreak where;
};

struct SetClock {
  Duration by{};
};

struct Tamper {
  fixtures::Tampering how = fixtures::Tampering::revert;
};

struct Refuse {
  fixtures::LarkRefusal refusal;
};
struct TurnOn {
  fixtures::Quirk quirk = fixtures::Quirk::restless_steps;
};
struct Wait {
  Duration duration{};
};
BOOST_DEFINE_ENUM_CLASS(Victim, subject, upstream, codex)

struct Crash {
  Victim victim = Victim::subject;
  Duration down_for{};
};
struct Delay {
  Duration duration{};
};
struct Fail {};

using Action =
    std::variant<Send, Edit, Recall, Redeliver, ChangePolicy, Request, Exhaust, Restore, NextRun, NextAnswer,
                 BreakBody, SetClock, Tamper, Refuse, TurnOn, Wait, Crash, Delay, Fail>;

struct Point {
  history::Party party = history::Party::runner;
  fixtures::Side side = fixtures::Side::before;
  std::string operation;
  /// Counted from when the story comes to the step. Absent means every time.
  std::optional<int> occurrence = 1;

  /// The subject's own operations are its transactions.
  bool is_transaction() const { return party == history::Party::worker || party == history::Party::relay; }
};

/// The names of the library's transactions, at which a point can be.
std::vector<std::string_view> transactions_of(Kind kind);

struct Step {
  std::string verb;
  Action action;
  std::optional<Point> at;
  /// The control is the story without these steps.
  bool blocks = false;
  bool unreached_by_baseline = false;
};

/// `unfinished` is a tidy end with neither a completion nor an error.
BOOST_DEFINE_ENUM_CLASS(AnswerEnd, completed, error, aborted, unfinished, left)

BOOST_DEFINE_ENUM_CLASS(Account, antigravity, subscription, pool)

/// What the library does for one request. Other subjects may do anything that the rules allow.
struct Expectation {
  Marker request;
  std::optional<bool> answered;
  std::optional<std::string> held;
  /// At the end of some `wait`.
  std::optional<std::string> held_meanwhile;
  std::optional<int> runs;
  std::optional<Account> last_run_on;
  std::optional<int> replies;
  std::optional<int> repairs;
  std::optional<fixtures::Metadata> metadata;
  std::optional<int> status;
  std::optional<AnswerEnd> ends;
  std::optional<std::string> error;
  /// Each is the start of a header's line.
  std::vector<std::string> headers;
  std::optional<int> upstream_calls;
  /// Of the last call.
  std::optional<int> key;
};

struct Scenario {
  std::string name;
  /// Empty for a built-in scenario.
  std::filesystem::path file;
  /// As it was written.
  std::string text;
  std::string title;
  Kind kind = Kind::relay;
  /// A relay's story is played once on each API, unless it names one.
  history::Api api = history::Api::responses;
  bool names_api = false;
  /// For a story that needs just the timing which this seed gives.
  std::optional<std::uint64_t> seed;
  history::Policy policy;
  std::vector<Step> steps;
  std::vector<Expectation> expectations;
  /// The rule that the library's baseline must break here, if any.
  std::string baseline_breaks;
  /// Only for a story that no rule will judge: the calm at a worker's end, if not the usual.
  std::optional<Duration> calm;

  bool has_control() const;
  /// The story without its blocking steps, in which every held request must be answered. If one of those
  /// steps sends a held request, it stays and sends it as plain text in a direct chat.
  Scenario control() const;

  template <class SomeAction, class Test>
  bool any(Test test) const {
    for (const Step& step : steps) {
      const auto* action = std::get_if<SomeAction>(&step.action);
      if (action != nullptr && test(*action)) return true;
    }
    return false;
  }
};

/// Each relay scenario once for each API, or for the one that is given.
std::vector<Scenario> on_each_api(const std::vector<Scenario>& scenarios,
                                  std::optional<history::Api> only = {});

}  // namespace quotasim::scenario
