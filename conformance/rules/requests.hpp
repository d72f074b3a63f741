#pragma once

#include "conformance/rules/checks.hpp"

/// A worker's history, gathered by request.
namespace quotasim::rules {

struct Run {
  Found<RunStarted> start;
  Found<RunHadEffect> effect;
  Found<InterruptAsked> interrupt;
  Found<RunEnded> end;
  Found<RunObscured> obscured;

  bool ended_as(RunEnd how) const { return end && end->end == how; }
  bool failed() const { return end && end->end != RunEnd::answered; }
};

/// Something that the owner did, and the worker's acknowledgement of it.
template <class Deed, class Acknowledgement>
struct Act {
  Found<Deed> done;
  Found<Acknowledgement> acknowledged;

  bool acknowledged_before(Time time) const { return acknowledged && acknowledged.at < time; }
};

using Writing = Act<MessageWritten, MessageAcknowledged>;

struct Request {
  Marker marker;
  Writing message;
  Found<MessageEdited> edit;
  Act<MessageRecalled, RecallAcknowledged> recall;
  /// Those that a worker can tell were written after it, in its chat.
  std::vector<Writing> stops;
  std::vector<Writing> later_messages;
  /// Whether a worker could take some stop, or some other message, for a later one.
  bool maybe_stopped = false;
  bool maybe_followed = false;
  /// Every run after the first is a continuation.
  std::vector<Run> runs;
  /// Turns that rewrite its answer's metadata.
  std::vector<Run> repairs;

  Chat chat() const { return message.done->chat; }
};

/// A stop is not a request.
std::vector<Request> requests_in(const History& history);

/// The request that a turn runs or repairs. Empty if it is for neither.
inline const Marker& owner_of(const RunStarted& start) {
  return start.request.name.empty() ? start.repairs : start.request;
}

/// Whether the policy gives the request's chat to its sender, and to the session that it was written to.
bool authorizes(const History& history, const Policy& policy, const Request& request);

/// A breach if the run went on for long after a stop, and nobody asked to interrupt it.
std::optional<Breach> check_interrupt(const History& history, const Request& request, const Run& run);

/// As by a worker that found the message in the chat before its event came. The request must have run.
bool may_be_known_only_as_edited(const History& history, const Request& request);

/// The waits before each continuation that a request may have.
std::vector<Duration> allowed_waits(const History& history, const Request& request);

/// Every policy that may have been in force at some moment between two times.
std::vector<Found<PolicyChanged>> possible_policies(const History& history, Time from, Time to);

/// The subject's last word on a request, if it has an App.
Found<RequestRead> last_reading(const History& history, const Marker& request);

/// What the owner was shown for a request, in its order.
std::vector<std::string> replies_to(const History& history, const Request& request);

/// Whether the App or Lark shows the owner this request's answer.
bool is_answered(const History& history, const Marker& request);

}  // namespace quotasim::rules
