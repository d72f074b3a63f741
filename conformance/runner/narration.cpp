#include "conformance/runner/narration.hpp"

#include <map>

namespace quotasim::runner {

using history::Bytes;
using history::Event;

std::string masked(std::string text, Secrets secrets) {
  if (secrets.empty()) return text;
  // Found in a copy, so that masking one secret cannot hide another that overlaps it.
  const std::string plain = text;
  for (const std::string& secret : secrets) {
    for (std::size_t place = plain.find(secret); place != std::string::npos;
         place = plain.find(secret, place + 1)) {
      text.replace(place, secret.size(), secret.size(), '*');
    }
  }
  return text;
}

reports::Moment moment_of(const Event& event, Secrets secrets) {
  return {.at = event.at, .party = event.party, .text = masked(history::describe(event), secrets)};
}

std::vector<std::string> texts_of(const history::History& history, Secrets secrets) {
  struct Flow {
    std::string bytes;
    std::size_t taken = 0;
  };
  std::map<std::pair<int, bool>, Flow> flows;
  for (const auto& wire : history.all<Bytes>()) {
    flows[{wire->connection, wire->was_read}].bytes += wire->bytes;
  }
  for (auto& [direction, flow] : flows) flow.bytes = masked(std::move(flow.bytes), secrets);

  std::vector<std::string> texts;
  texts.reserve(history.events().size());
  for (const Event& event : history.events()) {
    if (const auto* wire = std::get_if<Bytes>(&event.fact)) {
      Flow& flow = flows[{wire->connection, wire->was_read}];
      texts.emplace_back(flow.bytes, flow.taken, wire->bytes.size());
      flow.taken += wire->bytes.size();
    } else {
      texts.push_back(moment_of(event, secrets).text);
    }
  }
  return texts;
}

std::vector<reports::Moment> trace_of(const history::History& history, std::span<const std::string> texts) {
  std::vector<reports::Moment> trace;
  for (const Event& event : history.events()) {
    const std::string& text = texts[trace.size()];
    const auto* wire = std::get_if<Bytes>(&event.fact);
    trace.push_back({.at = event.at,
                     .party = event.party,
                     .text = wire != nullptr
                                 ? history::describe({.fact = Bytes{wire->connection, wire->was_read, text}})
                                 : text});
  }
  return trace;
}

}  // namespace quotasim::runner
