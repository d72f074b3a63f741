#include "conformance/rules/requests.hpp"

namespace quotasim::rules {
namespace {

std::vector<Run> runs_of(const History& history, const Marker& request) {
  std::vector<Run> runs;
  for (const auto& start : history.all<RunStarted>()) {
    if (start->request != request) continue;
    runs.push_back({.start = start,
                    .effect = history.first(&RunHadEffect::run, start->run),
                    .interrupt = history.first(&InterruptAsked::run, start->run),
                    .end = history.first(&RunEnded::run, start->run),
                    .obscured = history.first(&RunObscured::run, start->run)});
  }
  return runs;
}

}  // namespace

std::vector<Request> requests_in(const History& history) {
  std::vector<Request> requests;
  for (const auto& written : history.all<MessageWritten>()) {
    const Marker& marker = written->message;
    const Writing writing{.done = written,
                          .acknowledged = history.first(&MessageAcknowledged::message, marker)};
    for (Request& earlier : requests) {
      (written->is_stop ? earlier.stops : earlier.later_messages).push_back(writing);
    }
    if (written->is_stop) continue;
    requests.push_back({.marker = marker,
                        .message = writing,
                        .edit = history.first(&MessageEdited::message, marker),
                        .recall = {.done = history.first(&MessageRecalled::message, marker),
                                   .acknowledged = history.first(&RecallAcknowledged::message, marker)},
                        .runs = runs_of(history, marker)});
  }
  return requests;
}

std::vector<Duration> allowed_waits(const Request& request) {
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
