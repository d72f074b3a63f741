#pragma once

#include "conformance/rules/checks.hpp"

/// A relay's history, gathered by client request and by key.
namespace quotasim::rules {

struct Call {
  Found<UpstreamCalled> start;
  Found<UpstreamAnswered> answer;
  Found<UpstreamRefused> refusal;
  Found<UpstreamEnded> end;

  bool was_accepted() const { return answer && answer->status / 100 == 2; }
  bool was_turned_down() const { return refusal && !was_accepted(); }
  /// When the key may be used again after this call's refusal.
  Time rest_ends_at() const;
};

struct Exchange {
  Found<ClientAsked> ask;
  Found<ClientEnded> end;
  std::vector<Call> calls;
  /// The harness had the relay down at some time while the client waited.
  bool disrupted = false;

  const Transcript& received() const { return end->received; }
  bool client_left() const { return received().ending == Ending::left; }
  /// Whether something other than the relay may have kept the client from the answer's end.
  bool was_cut_short() const { return disrupted || client_left(); }
  bool found_no_key() const { return calls.empty() || calls.back().was_turned_down(); }
  bool used(KeyNumber key) const;
  /// Whether a line of the answer's head starts so, in any letter case.
  bool has_header(const std::string& line) const;
};

std::vector<Call> calls_in(const History& history);
/// Only those that have ended.
std::vector<Exchange> exchanges_in(const History& history);

/// How long the harness held up the relay's own transactions while the client waited.
Duration time_paused(const History& history, const Exchange& exchange);

/// Whether the relay owed the client a try of its keys: the path was the token's own, upstream was up, and
/// nothing cut the exchange short.
bool was_owed_service(const History& history, const Exchange& exchange);

/// Each key's first use by a request that began while it should have rested, whatever the cause.
Breaches uses_of_resting_keys(const History& history);

/// Gives `check` each exchange, and gathers what it finds.
template <class Check>
Breaches check_exchanges(const History& history, Check check) {
  Breaches breaches;
  for (const Exchange& exchange : exchanges_in(history)) {
    if (std::optional<Breach> found = check(exchange)) breaches.push_back(std::move(*found));
  }
  return breaches;
}

class Keys {
 public:
  explicit Keys(const History& history) : history_(history), calls_(calls_in(history)) {}

  std::vector<KeyNumber> all() const;
  /// Whether upstream would take it, whatever the relay knows.
  bool works(KeyNumber key, Time time) const;
  /// Whether a refusal still gives the relay cause to leave it alone.
  bool rests(KeyNumber key, Time time) const { return rests_between(key, time, time, std::nullopt); }
  /// The same at any moment between two times, and for one model if that is given.
  bool rests_between(KeyNumber key, Time from, Time to, const std::optional<std::string>& model) const;
  bool is_usable(KeyNumber key, Time time) const { return works(key, time) && !rests(key, time); }
  /// A usable key that the relay did not try before it turned the client away.
  std::optional<KeyNumber> passed_over(const Exchange& exchange) const;

 private:
  const History& history_;
  std::vector<Call> calls_;
};

inline std::string name_of(KeyNumber key) { return "key " + std::to_string(static_cast<int>(key)); }

}  // namespace quotasim::rules
