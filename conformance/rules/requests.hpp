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
  /// Those that a worker can tell were written after it.
  std::vector<Writing> stops;
  std::vector<Writing> later_messages;
  /// Whether a worker could take some stop, or some other message, for a later one.
  bool maybe_stopped = false;
  bool maybe_followed = false;
  /// Every run after the first is a continuation.
  std::vector<Run> runs;
};

/// Commands are not requests.
std::vector<Request> requests_in(const History& history);

/// The waits before each continuation that a request may have.
std::vector<Duration> allowed_waits(const Request& request);

/// Every policy that may have been in force at some moment between two times.
std::vector<Found<PolicyChanged>> possible_policies(const History& history, Time from, Time to);

/// Whether the App or Lark shows the owner this request's answer.
bool is_answered(const History& history, const Marker& request);

}  // namespace quotasim::rules
