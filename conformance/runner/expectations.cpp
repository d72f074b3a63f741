#include "conformance/runner/expectations.hpp"

#include <fmt/core.h>

#include "conformance/rules/exchanges.hpp"
#include "conformance/rules/requests.hpp"
#include "recovery/io/names.hpp"

namespace quotasim::runner {
namespace {

using history::History;
using scenario::Account;
using scenario::AnswerEnd;
using scenario::Expectation;

std::string text_of(int number) { return std::to_string(number); }
std::string text_of(bool truth) { return truth ? "true" : "false"; }
std::string text_of(const std::string& text) { return text.empty() ? "none" : text; }
template <class Enum>
  requires std::is_enum_v<Enum>
std::string text_of(Enum value) {
  return std::string(recovery::io::name_of(value));
}
template <class T>
std::string text_of(const std::optional<T>& value) {
  return value ? text_of(*value) : "none";
}

AnswerEnd end_of(const history::Transcript& received) {
  if (received.ending == history::Ending::left) return AnswerEnd::left;
  if (received.ending != history::Ending::tidy) return AnswerEnd::aborted;
  if (received.error || !received.is_success()) return AnswerEnd::error;
  return received.completed ? AnswerEnd::completed : AnswerEnd::unfinished;
}

std::optional<Account> account_of(const rules::Run& run) {
  if (!run.start) return std::nullopt;
  if (run.start->executor == history::Executor::antigravity) return Account::antigravity;
  return run.start->on_api_pool ? Account::pool : Account::subscription;
}

class Comparer {
 public:
  Comparer(const Expectation& expected, const History& history) : expected_(expected), history_(history) {}

  rules::Breaches run() && {
    for (const rules::Request& request : rules::requests_in(history_)) {
      if (request.marker == expected_.request) compare_message(request);
    }
    for (const rules::Exchange& exchange : rules::exchanges_in(history_)) {
      if (exchange.ask->request == expected_.request) compare_exchange(exchange);
    }
    std::vector<rules::Call> calls = rules::calls_in(history_);
    std::erase_if(calls, [&](const rules::Call& call) { return call.start->request != expected_.request; });
    const rules::Call last = calls.empty() ? rules::Call() : calls.back();
    compare("upstream_calls", expected_.upstream_calls, static_cast<int>(calls.size()), last.start, last.end);
    compare("key", expected_.key,
            last.start ? std::optional(static_cast<int>(last.start->key)) : std::nullopt, last.start);
    return std::move(breaches_);
  }

 private:
  void compare_message(const rules::Request& request) {
    const auto& written = request.message.done;
    const auto read = rules::last_reading(history_, request.marker);
    const rules::Run last = request.runs.empty() ? rules::Run() : request.runs.back();
    compare("answered", expected_.answered, rules::is_answered(history_, request.marker), written, last.start,
            last.end, read);
    compare("held", expected_.held, read ? read->hold : "", written, read);
    const auto meanwhile = rules::last_where<history::RequestRead>(history_, [&](const auto& earlier) {
      return earlier->request == request.marker && earlier->hold == expected_.held_meanwhile;
    });
    compare("held_meanwhile", expected_.held_meanwhile, meanwhile ? meanwhile->hold : "never seen", written);
    compare("runs", expected_.runs, static_cast<int>(request.runs.size()), written, last.start);
    compare("last_run_on", expected_.last_run_on, account_of(last), written, last.start);

    const std::size_t replies = rules::replies_to(history_, request).size();
    compare("replies", expected_.replies, static_cast<int>(replies), written, read);
    compare("repairs", expected_.repairs, static_cast<int>(request.repairs.size()), written, last.end);
    std::optional<fixtures::Metadata> metadata;
    if (read && read->metadata_parses) {
      metadata = *read->metadata_parses ? fixtures::Metadata::valid : fixtures::Metadata::broken;
    }
    compare("metadata", expected_.metadata, metadata, written, read);
  }

  void compare_exchange(const rules::Exchange& exchange) {
    const history::Transcript& received = exchange.received();
    compare("status", expected_.status, received.status, exchange.ask, exchange.end);
    compare("ends", expected_.ends, end_of(received), exchange.ask, exchange.end);
    compare("error", expected_.error, received.error.value_or(""), exchange.ask, exchange.end);
    for (const std::string& line : expected_.headers) {
      compare("headers", std::optional(line), exchange.has_header(line) ? line : "without it", exchange.ask,
              exchange.end);
    }
  }

  template <class Wanted, class Actual, class... Evidence>
  void compare(std::string_view key, const std::optional<Wanted>& wanted, const Actual& actual,
               const Evidence&... evidence) {
    if (!wanted || *wanted == actual) return;
    breaches_.push_back(rules::breach(fmt::format(R"("{}" of "{}" should be {}, and is {})", key,
                                                  expected_.request.name, text_of(*wanted), text_of(actual)),
                                      evidence...));
  }

  const Expectation& expected_;
  const History& history_;
  rules::Breaches breaches_;
};

}  // namespace

rules::Breaches check_expectation(const Expectation& expected, const History& history) {
  return Comparer(expected, history).run();
}

}  // namespace quotasim::runner
