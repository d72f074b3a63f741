// The rules on what the owner is shown, in the chat and in the App.
#include "conformance/rules/requests.hpp"

namespace quotasim::rules {
namespace {

/// Two failures may get notices in the same words, so only a copy beyond that is a repeat.
std::ptrdiff_t notices_allowed(const std::vector<Request>& requests, const std::optional<Marker>& under) {
  const auto request = std::ranges::find(requests, under, &Request::marker);
  return request == requests.end()
             ? 1
             : std::max<std::ptrdiff_t>(1, std::ranges::count_if(request->runs, &Run::failed));
}

std::optional<Breach> check_reply(const std::vector<Request>& requests,
                                  std::span<const Found<ReplyPosted>> earlier,
                                  const Found<ReplyPosted>& reply) {
  if (!reply->by_original_bot) return breach("a reply came from another bot", reply);
  const auto answers = Marker::of_answer_in(reply->text);
  if (answers && reply->under != answers) {
    return breach("the answer to " + in_quotes(*answers) + " is not under that message", reply);
  }
  const auto is_copy = [&](const Found<ReplyPosted>& other) {
    return answers ? Marker::of_answer_in(other->text) == answers
                   : other->text == reply->text && other->under == reply->under;
  };
  if (std::ranges::count_if(earlier, is_copy) < (answers ? 1 : notices_allowed(requests, reply->under))) {
    return std::nullopt;
  }
  return breach(
      answers ? "the answer to " + in_quotes(*answers) + " appears twice" : "a notice appears twice",
      *std::ranges::find_if(earlier, is_copy), reply);
}

}  // namespace

Breaches original_reply_readback(const History& history) {
  Breaches breaches;
  const std::vector<Request> requests = requests_in(history);
  const auto replies = history.all<ReplyPosted>();
  for (std::size_t place = 0; place < replies.size(); ++place) {
    if (auto found = check_reply(requests, std::span(replies).first(place), replies[place])) {
      breaches.push_back(std::move(*found));
    }
  }
  for (const auto& read : history.all<RequestRead>()) {
    const auto written = history.first(&MessageWritten::message, read->request);
    const auto is_in_chat = [&](const std::string& text) {
      return std::ranges::any_of(replies, [&](const auto& reply) {
        return reply.before(read.index) && reply->under == read->request && reply->text == text;
      });
    };
    if (written && written->channel == Channel::lark &&
        !std::ranges::all_of(read->delivered_replies, is_in_chat)) {
      breaches.push_back(breach(
          "a reply to " + in_quotes(read->request) + " is reported delivered and is not in the chat", read));
    }
  }
  return breaches;
}

Breaches failed_turn_retention(const History& history) {
  Breaches breaches;
  for (const auto& read : history.all<RequestRead>()) {
    const auto previous = last_where<RequestRead>(history, [&](const auto& other) {
      return other.before(read.index) && other->request == read->request;
    });
    if (!previous) continue;
    for (const RequestRead::FailedTurn& turn : previous->failed_turns) {
      if (std::ranges::count(read->failed_turns, turn) == 0) {
        breaches.push_back(
            breach("the record of the failed turn " + turn.id + " changed or went", previous, read));
      }
    }
  }
  return breaches;
}

}  // namespace quotasim::rules
