// The rules on what a relay's client gets, and how often upstream is asked for it.
#include "conformance/rules/exchanges.hpp"

namespace quotasim::rules {
namespace {

constexpr std::size_t call_limit = 10;
constexpr Duration end_limit = 60s;

/// A break on either connection may swallow the bytes just before it, and which ones is down to timing. It is
/// no excuse for losing part of a whole answer, or what came before a silence.
bool is_whole_or_excused(const Exchange& exchange, const Call& call, std::string_view received,
                         std::string_view sent) {
  const Transcript& upstream = call.end->sent;
  const bool upstream_broke =
      (upstream.ending == Ending::cut || upstream.ending == Ending::reset) && !upstream.sound_output_size;
  const bool broke_off =
      !upstream.completed && (upstream_broke || exchange.received().ending == Ending::reset);
  return received == sent || ((exchange.was_cut_short() || broke_off) && sent.starts_with(received));
}

std::string output_of(const Call& call) { return call.end->sent.continued_from + call.end->sent.output; }

/// A relay may give up at a long silence or a malformed frame, if it says so and has passed on what came
/// before.
bool gave_up_openly(const Exchange& exchange, const Call& call) {
  const Transcript& received = exchange.received();
  const std::optional<std::size_t> sound_size = call.end->sent.sound_output_size;
  return sound_size && !received.completed && received.shows_failure() &&
         output_of(call).starts_with(received.output) &&
         (!received.is_success() || received.output.size() >= *sound_size);
}

/// What is wrong with the output that the client got, or null. `last` is the last call that upstream
/// accepted.
const char* harm_to_output(const Exchange& exchange, const Call& last) {
  const Transcript& received = exchange.received();
  if (gave_up_openly(exchange, last)) return nullptr;
  // A body that is not streamed has no place for half an answer.
  if (!exchange.ask->streams && received.shows_failure() && received.output.empty() &&
      !last.end->sent.completed) {
    return nullptr;
  }
  // A relay may hold output back and start again, so an unfinished answer may be any call's.
  const auto matches = [&](const Call& call) {
    return call.was_accepted() && (!received.completed || &call == &last) &&
           is_whole_or_excused(exchange, call, received.output, output_of(call));
  };
  if (received.is_success() && std::ranges::none_of(exchange.calls, matches)) {
    return output_of(last).starts_with(received.output) ? "was lost" : "was changed or repeated";
  }
  const auto agrees = [&](const std::string& text) {
    return text == received.output || text == last.end->sent.output;
  };
  if (!std::ranges::all_of(received.restated, agrees)) return "was changed in the events that state it whole";
  const Transcript& sent = last.end->sent;
  const bool was_whole = sent.completed && sent.ending == Ending::tidy;
  return was_whole && !received.completed && !exchange.was_cut_short()
             ? "was completed upstream, and not for the client"
             : nullptr;
}

/// The first call that passes the test and is not the exchange's last.
template <class Test>
const Call* followed_call(const Exchange& exchange, Test test) {
  const auto found = std::ranges::find_if(exchange.calls, test);
  return found != exchange.calls.end() && &*found != &exchange.calls.back() ? &*found : nullptr;
}

}  // namespace

Breaches no_invented_success(const History& history) {
  return check_exchanges(history, [](const Exchange& exchange) -> std::optional<Breach> {
    const Transcript& received = exchange.received();
    const auto completed = [](const Call& call) { return call.end && call.end->sent.completed; };
    if (std::ranges::any_of(exchange.calls, completed)) return std::nullopt;
    const auto upstream_end = exchange.calls.empty() ? Found<UpstreamEnded>() : exchange.calls.back().end;
    const std::string name = in_quotes(exchange.ask->request);
    if (received.completed) {
      return breach(name + " was shown as completed, which upstream never said", upstream_end, exchange.end);
    }
    const auto stopped_short = [](const Call& call) {
      return call.end && call.end->sent.error == incomplete_error;
    };
    if (!received.finish_reason.empty() && std::ranges::none_of(exchange.calls, stopped_short)) {
      return breach(name + " got a finish_reason, or an end as incomplete, that upstream never sent",
                    upstream_end, exchange.end);
    }
    const bool went_wrong =
        exchange.calls.empty() ||
        (upstream_end && (upstream_end->sent.ending != Ending::tidy || upstream_end->sent.error));
    if (!went_wrong || received.shows_failure()) return std::nullopt;
    return breach(name + " had no whole answer upstream, and ended tidily with no error", upstream_end,
                  exchange.end);
  });
}

Breaches output_intact(const History& history) {
  return check_exchanges(history, [](const Exchange& exchange) -> std::optional<Breach> {
    const std::string output = "output for " + in_quotes(exchange.ask->request) + " ";
    const Call* last = nullptr;
    for (const Call& call : exchange.calls) {
      if (call.was_accepted() && !call.end) return std::nullopt;
      if (call.was_accepted()) last = &call;
    }
    if (last == nullptr) {
      return exchange.received().output.empty() ? std::optional<Breach>()
                                                : breach(output + "did not come from upstream", exchange.end);
    }
    const char* harm = harm_to_output(exchange, *last);
    return harm == nullptr ? std::optional<Breach>() : breach(output + harm, last->end, exchange.end);
  });
}

Breaches started_stream(const History& history) {
  return check_exchanges(history, [&](const Exchange& exchange) -> std::optional<Breach> {
    const std::string name = in_quotes(exchange.ask->request);
    if (const Call* begun = followed_call(exchange, &Call::was_accepted)) {
      return breach(name + " was sent again after upstream had begun to answer", begun->answer,
                    std::next(begun)->start);
    }
    if (exchange.calls.empty() || !exchange.calls.back().was_accepted()) return std::nullopt;
    const Call& call = exchange.calls.back();
    const auto& end = call.end;
    // A relay may give up on a slow upstream just as the answer sets out.
    const bool gave_up = !exchange.received().is_success() && call.answer.at - call.start.at > transit &&
                         exchange.end.at - call.answer.at <= transit;
    if (!end || gave_up ||
        (history.first(&UpstreamPauses::call, call.start->call) && gave_up_openly(exchange, call) &&
         end->sent.body.starts_with(exchange.received().body)) ||
        is_whole_or_excused(exchange, call, exchange.received().body, end->sent.body)) {
      return std::nullopt;
    }
    return breach("the body for " + name + " differs from upstream's", end, exchange.end);
  });
}

Breaches no_ambiguous_retry(const History& history) {
  return check_exchanges(history, [](const Exchange& exchange) -> std::optional<Breach> {
    const Call* call =
        followed_call(exchange, [](const Call& c) { return !c.refusal && (!c.answer || c.was_accepted()); });
    if (call == nullptr) return std::nullopt;
    return breach(in_quotes(exchange.ask->request) + " was sent again though upstream had not refused it",
                  call->start, call->end, std::next(call)->start);
  });
}

Breaches bounded_attempts(const History& history) {
  return check_exchanges(history, [&](const Exchange& exchange) -> std::optional<Breach> {
    const std::string name = in_quotes(exchange.ask->request);
    if (exchange.calls.size() > call_limit) {
      return breach(name + " made " + std::to_string(exchange.calls.size()) + " upstream calls", exchange.ask,
                    exchange.calls[call_limit].start);
    }
    Found<UpstreamEnded> last_end;
    // A call that comes after the client gave up is no excuse for its wait.
    for (const Call& call : exchange.calls) {
      if (!call.start.before(exchange.end.index)) break;
      if (!call.end) return std::nullopt;
      if (!last_end || last_end.before(call.end.index)) last_end = call.end;
    }
    if (exchange.end.at - std::max(last_end.at, exchange.ask.at) <=
        end_limit + time_paused(history, exchange)) {
      return std::nullopt;
    }
    return breach(name + " had no end a minute after upstream was done", exchange.ask, last_end,
                  exchange.end);
  });
}

Breaches structured_errors_only(const History& history) {
  const Keys keys(history);
  const std::vector<Call> calls = calls_in(history);
  const auto only_quotes = [](const Call& call) {
    return call.answer && call.answer->quotes_an_error && !call.refusal;
  };
  return check_exchanges(history, [&](const Exchange& exchange) -> std::optional<Breach> {
    const std::string name = in_quotes(exchange.ask->request);
    if (const Call* call = followed_call(exchange, only_quotes)) {
      return breach(name + " was sent again because its output quoted an error", call->answer,
                    std::next(call)->start);
    }
    const Transcript& received = exchange.received();
    if (!exchange.calls.empty() && only_quotes(exchange.calls.back()) && !exchange.was_cut_short() &&
        (received.error || !received.is_success())) {
      return breach(name + " got an error because its output quoted one", exchange.calls.back().answer,
                    exchange.end);
    }
    const auto key = keys.passed_over(exchange);
    const auto quote = std::ranges::find_if(calls, [&](const Call& call) {
      return only_quotes(call) && call.start->key == key && call.answer.before(exchange.ask.index);
    });
    if (quote == calls.end()) return std::nullopt;
    return breach(
        name + " was refused " + name_of(quote->start->key) + ", whose output had only quoted an error",
        quote->answer, exchange.ask, exchange.end);
  });
}

}  // namespace quotasim::rules
