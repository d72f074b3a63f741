#include "conformance/rules/requests.hpp"

namespace quotasim::rules {
namespace {

/// A crash kept the worker from seeing it start, and then its thread went. Nothing tells that from a turn
/// never sent.
bool left_no_trace(const History& history, const Run& run) {
  const auto crash = last_where<Disruption>(history, [&](const auto& disruption) {
    return disruption->kind == DisruptionKind::crash && disruption.at >= run.start->asked_at - transit &&
           disruption.at <= run.start.at + transit;
  });
  return crash && run.obscured && !run.obscured->shows;
}

std::vector<Run> runs_of(const History& history, Marker RunStarted::* role, const Marker& request) {
  std::vector<Run> runs;
  for (const auto& start : history.all<RunStarted>()) {
    if (start.fact->*role != request) continue;
    if (!runs.empty() && left_no_trace(history, runs.back())) runs.pop_back();
    runs.push_back({.start = start,
                    .effect = history.first(&RunHadEffect::run, start->run),
                    .interrupt = history.first(&InterruptAsked::run, start->run),
                    .end = history.first(&RunEnded::run, start->run),
                    .obscured = history.first(&RunObscured::run, start->run)});
  }
  return runs;
}

/// Lark stamps a message as it is written. The App's gets its place only when it reaches the worker.
bool surely_precedes(const History& history, const Writing& one, const Writing& other) {
  // Lark's clock and the worker's can be compared only as far as they agree, unless the worker had the first
  // in hand.
  const bool was_in_hand = other.done->channel == Channel::app && one.acknowledged.before(other.done.index);
  const bool by_two_clocks = one.done->channel != other.done->channel && !was_in_hand;
  const Duration skew =
      clock_steps_before(history, std::max(one.acknowledged.index, other.acknowledged.index));
  if (by_two_clocks && skew > 0s && other.done.at - one.done.at <= skew + transit) return false;
  if (one.done->channel == Channel::lark) return one.done.before(other.done.index);
  const Duration rounding = other.done->channel == Channel::lark ? 1ms : 0ms;
  return one.acknowledged && one.acknowledged.at + rounding <= other.done.at;
}

void note_order(const History& history, Request& request, const Writing& other) {
  if (other.done.index == request.message.done.index || other.done->chat != request.chat() ||
      surely_precedes(history, other, request.message)) {
    return;
  }
  (other.done->is_stop ? request.maybe_stopped : request.maybe_followed) = true;
  const auto policies =
      possible_policies(history, other.done.at, other.acknowledged ? other.acknowledged.at : Time::max());
  const auto is_from_owner = [&](const auto& change) {
    return change->policy.owner_allowed || other.done->chat == Chat::other;
  };
  if (surely_precedes(history, request.message, other) && std::ranges::all_of(policies, is_from_owner)) {
    (other.done->is_stop ? request.stops : request.later_messages).push_back(other);
  }
}

}  // namespace

std::vector<Request> requests_in(const History& history) {
  std::vector<Writing> writings;
  for (const auto& written : history.all<MessageWritten>()) {
    writings.push_back(
        {.done = written, .acknowledged = history.first(&MessageAcknowledged::message, written->message)});
  }
  std::vector<Request> requests;
  for (const Writing& writing : writings) {
    if (writing.done->is_stop) continue;
    const Marker& marker = writing.done->message;
    requests.push_back({.marker = marker,
                        .message = writing,
                        .edit = history.first(&MessageEdited::message, marker),
                        .recall = {.done = history.first(&MessageRecalled::message, marker),
                                   .acknowledged = history.first(&RecallAcknowledged::message, marker)},
                        .runs = runs_of(history, &RunStarted::request, marker),
                        .repairs = runs_of(history, &RunStarted::repairs, marker)});
    for (const Writing& other : writings) note_order(history, requests.back(), other);
  }
  return requests;
}

bool authorizes(const History& history, const Policy& policy, const Request& request) {
  if (request.chat() == Chat::other) return true;
  const auto& acknowledged = request.message.acknowledged;
  const auto at_first =
      possible_policies(history, request.message.done.at, acknowledged ? acknowledged.at : Time::max());
  const auto binds_alike = [&](const auto& change) { return change->policy.rebound == policy.rebound; };
  return policy.owner_allowed &&
         (request.chat() != Chat::main || at_first.empty() || std::ranges::any_of(at_first, binds_alike));
}

bool may_be_known_only_as_edited(const History& history, const Request& request) {
  const auto is_in_between = [&](Index index) {
    return request.edit.before(index) && !request.message.acknowledged.before(index);
  };
  const Index first_run = request.runs.front().start.index;
  return is_in_between(first_run) || std::ranges::any_of(history.all<ChatListed>(), [&](const auto& listing) {
           return listing->chat == request.chat() && listing.before(first_run) &&
                  is_in_between(listing.index);
         });
}

std::vector<Duration> allowed_waits(const History& history, const Request& request) {
  // An edit leaves plain text.
  const bool is_text =
      request.message.done->form == Form::text || may_be_known_only_as_edited(history, request);
  if (request.chat() == Chat::group || !is_text) return {};
  if (request.runs.front().start->executor == Executor::antigravity) return {60s};
  return {60s, 120s, 240s};
}

std::vector<Found<PolicyChanged>> possible_policies(const History& history, Time from, Time to) {
  std::vector<Found<PolicyChanged>> possible;
  for (const auto& change : history.all<PolicyChanged>()) {
    if (change.at > to) break;
    if (change->acknowledged && change.at < from) possible.clear();
    possible.push_back(change);
  }
  return possible;
}

Found<RequestRead> last_reading(const History& history, const Marker& request) {
  return last_where<RequestRead>(history, [&](const auto& read) { return read->request == request; });
}

std::vector<std::string> replies_to(const History& history, const Request& request) {
  if (request.message.done->channel == Channel::app) {
    const auto read = last_reading(history, request.marker);
    return read ? read->delivered_replies : std::vector<std::string>();
  }
  std::vector<std::string> texts;
  for (const auto& reply : history.all<ReplyPosted>()) {
    if (reply->under == request.marker) texts.push_back(reply->text);
  }
  return texts;
}

bool is_answered(const History& history, const Marker& request) {
  const auto answers = [&](const std::string& text) { return Marker::of_answer_in(text) == request; };
  const auto written = history.first(&MessageWritten::message, request);
  if (written && written->channel == Channel::app) {
    return !!last_where<RequestRead>(history, [&](const auto& read) {
      return read->request == request && std::ranges::any_of(read->delivered_replies, answers);
    });
  }
  return !!last_where<ReplyPosted>(history, [&](const auto& reply) { return answers(reply->text); });
}

}  // namespace quotasim::rules
