#include "conformance/runner/expectations.hpp"

#include <fmt/core.h>

#include "conformance/rules/exchanges.hpp"
#include "conformance/rules/requests.hpp"
#include "recovery/io/names.hpp"

namespace quotasim::runner {
namespace {

using scenario::AnswerEnd;

std::string text_of(int number) { return std::to_string(number); }
std::string text_of(bool truth) { return truth ? "true" : "false"; }
std::string text_of(const std::string& text) { return text.empty() ? "none" : text; }
std::string text_of(AnswerEnd end) { return std::string(recovery::io::name_of(end)); }

AnswerEnd end_of(const history::Transcript& received) {
  if (received.ending != history::Ending::tidy) return AnswerEnd::aborted;
  if (received.error || !received.is_success()) return AnswerEnd::error;
  return received.completed ? AnswerEnd::completed : AnswerEnd::unfinished;
}

}  // namespace

history::Found<history::RequestRead> last_reading(const history::History& history,
                                                  const history::Marker& request) {
  return rules::last_where<history::RequestRead>(history,
                                                 [&](const auto& read) { return read->request == request; });
}

rules::Breaches check_expectation(const scenario::Expectation& expected, const history::History& history) {
  rules::Breaches breaches;
  const auto compare = [&](std::string_view key, const auto& wanted, const auto& actual,
                           const auto&... evidence) {
    if (!wanted || *wanted == actual) return;
    breaches.push_back(rules::breach(fmt::format(R"("{}" of "{}" should be {}, and is {})", key,
                                                 expected.request.name, text_of(*wanted), text_of(actual)),
                                     evidence...));
  };
  for (const rules::Request& request : rules::requests_in(history)) {
    if (request.marker != expected.request) continue;
    const auto read = last_reading(history, request.marker);
    const rules::Run last = request.runs.empty() ? rules::Run() : request.runs.back();
    compare("answered", expected.answered, rules::is_answered(history, request.marker), request.message.done,
            last.start, last.end, read);
    compare("held", expected.held, read ? read->hold : "", request.message.done, read);
    compare("runs", expected.runs, static_cast<int>(request.runs.size()), request.message.done, last.start);
  }
  for (const rules::Exchange& exchange : rules::exchanges_in(history)) {
    if (exchange.ask->request != expected.request) continue;
    const history::Transcript& received = exchange.received();
    compare("status", expected.status, received.status, exchange.ask, exchange.end);
    compare("ends", expected.ends, end_of(received), exchange.ask, exchange.end);
    compare("error", expected.error, received.error.value_or(""), exchange.ask, exchange.end);
    compare("upstream_calls", expected.upstream_calls, static_cast<int>(exchange.calls.size()), exchange.ask,
            exchange.end);
  }
  return breaches;
}

}  // namespace quotasim::runner
