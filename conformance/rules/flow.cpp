// The rules on how promptly a relay passes on output, and word that its client has gone.
#include "conformance/rules/exchanges.hpp"

namespace quotasim::rules {

Breaches incremental_delivery(const History& history) {
  return check_exchanges(history, [&](const Exchange& exchange) -> std::optional<Breach> {
    if (!exchange.ask->streams || exchange.disrupted) return std::nullopt;
    for (const Call& call : exchange.calls) {
      const auto pause = history.first(&UpstreamPauses::call, call.start->call);
      if (!pause || pause->output_size == 0) continue;
      const Time silence_ends =
          std::min({pause.at + pause->length, call.end ? call.end.at : Time::max(), exchange.end.at});
      const auto got = last_where<ClientGotOutput>(history, [&](const auto& output) {
        return output->request == exchange.ask->request && output.at < silence_ends;
      });
      if (silence_ends - pause.at < transit + time_paused(history, exchange) ||
          (got && got->size >= pause->output_size)) {
        continue;
      }
      return breach(
          "output for " + in_quotes(exchange.ask->request) + " was held back while upstream was silent",
          call.answer, pause, got, exchange.end);
    }
    return std::nullopt;
  });
}

Breaches cancel_upstream(const History& history) {
  return check_exchanges(history, [&](const Exchange& exchange) -> std::optional<Breach> {
    if (!exchange.client_left()) return std::nullopt;
    const auto& left = exchange.end;
    const std::string after = " after the client of " + in_quotes(exchange.ask->request) + " left";
    // A relay that hung up on one call has shown that it knew, however soon the next one follows.
    bool knew = false;
    for (const Call& call : exchange.calls) {
      if (knew || call.start.at > left.at + transit) {
        return breach("upstream was called again" + after, left, call.start);
      }
      if ((call.end ? call.end.at : history.events().back().at) > left.at + cancel_grace) {
        return breach("upstream stayed open" + after, call.start, left, call.end);
      }
      knew = call.end && call.end->sent.ending == Ending::left && left.before(call.end.index);
    }
    return std::nullopt;
  });
}

}  // namespace quotasim::rules
