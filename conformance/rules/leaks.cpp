// The rules on what a relay must not write down or pass on.
#include "conformance/rules/checks.hpp"

namespace quotasim::rules {

Breaches private_key_owner(const History& history) {
  Breaches breaches;
  const auto issued = history.all<KeysIssued>();
  const auto holds_a_key = [&](const std::string& bytes) {
    return !issued.empty() && std::ranges::any_of(issued.front()->secrets, [&](const std::string& key) {
      return bytes.contains(key);
    });
  };
  // The fake upstream never repeats a key, so one in a reply cannot be forwarded bytes.
  for (const auto& end : history.all<ClientEnded>()) {
    if (holds_a_key(end->received.body) || holds_a_key(end->headers)) {
      breaches.push_back(breach("the reply to " + in_quotes(end->request) + " holds an upstream key", end));
    }
  }
  for (const auto& residue : history.all<Residue>()) {
    if (holds_a_key(residue->bytes)) {
      breaches.push_back(breach(residue->name + " holds an upstream key", residue));
    }
  }
  return breaches;
}

Breaches content_free_state(const History& history) {
  Breaches breaches;
  const auto asks = history.all<ClientAsked>();
  for (const auto& residue : history.all<Residue>()) {
    const auto ask = std::ranges::find_if(
        asks, [&](const auto& a) { return residue->bytes.contains(a->request.in_request()); });
    if (ask != asks.end()) {
      breaches.push_back(
          breach(residue->name + " holds the prompt of " + in_quotes((*ask)->request), *ask, residue));
    }
    if (residue->bytes.contains(error_text_marker)) {
      breaches.push_back(breach(residue->name + " holds the text of an upstream error", residue));
    }
  }
  return breaches;
}

}  // namespace quotasim::rules
