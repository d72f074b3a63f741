// The rules on when, where and how often a request may run again.
#include <map>

#include "conformance/rules/requests.hpp"

namespace quotasim::rules {
namespace {

constexpr Duration capacity_lifetime = 120s;

/// Gives `check` each continuation, by its place among its request's runs.
template <class Check>
Breaches check_continuations(const History& history, Check check) {
  Breaches breaches;
  for (const Request& request : requests_in(history)) {
    for (std::size_t place = 1; place < request.runs.size(); ++place) {
      if (std::optional<Breach> found = check(request, place)) breaches.push_back(std::move(*found));
    }
  }
  return breaches;
}

bool had_capacity(const History& history, const Run& failed, const Run& run) {
  const Time asked_at = run.start->asked_at;
  const auto policy = last_where<PolicyChanged>(
      history, [&](const auto& change) { return change->acknowledged && change.at < asked_at - transit; });
  return !!last_where<CapacityReported>(history, [&](const auto& report) {
    return report->available && report->of_api_pool == run.start->on_api_pool && report.at <= asked_at &&
           report->asked_at >= failed.end.at && report->asked_at >= asked_at - capacity_lifetime - transit &&
           report->asked_at >= policy.at - transit;
  });
}

std::optional<Breach> check_capacity(const History& history, const std::string& deed, const Run& failed,
                                     const Run& run) {
  if (had_capacity(history, failed, run)) return std::nullopt;
  const auto last_report = last_where<CapacityReported>(
      history, [&](const auto& report) { return report.before(run.start.index); });
  return breach(deed + " without recent word of capacity where it ran", failed.end, last_report, run.start);
}

/// The first turn in the same context, if that was another one.
Found<RunStarted> earlier_use(const History& history, const Found<RunStarted>& start) {
  const auto first = history.first(&RunStarted::context, start->context);
  return first.index != start.index ? first : Found<RunStarted>();
}

}  // namespace

Breaches no_unknown_effect_replay(const History& history) {
  return check_continuations(history, [](const Request& request, std::size_t place) -> std::optional<Breach> {
    const Run& run = request.runs[place];
    for (const Run& earlier : std::span(request.runs).first(place)) {
      const std::string ran_again = in_quotes(request.marker) + " ran again though an earlier run ";
      if (earlier.effect) {
        return breach(ran_again + (earlier.effect->effect == Effect::tool ? "ran a tool" : "wrote output"),
                      earlier.start, earlier.effect, earlier.end, run.start);
      }
      if (!earlier.end.before(run.start.index) || earlier.ended_as(RunEnd::killed)) {
        return breach(ran_again + "had not provably ended", earlier.start, earlier.end, run.start);
      }
    }
    return std::nullopt;
  });
}

Breaches single_queue_idempotence(const History& history) {
  Breaches breaches =
      check_continuations(history, [](const Request& request, std::size_t place) -> std::optional<Breach> {
        const Run& previous = request.runs[place - 1];
        if (!previous.ended_as(RunEnd::answered)) return std::nullopt;
        return breach(in_quotes(request.marker) + " ran again though its last run had not failed",
                      previous.start, previous.end, request.runs[place].start);
      });
  std::map<Chat, Found<RunStarted>> last_in_chat;
  for (const auto& start : history.all<RunStarted>()) {
    const auto written = history.first(&MessageWritten::message, owner_of(*start.fact));
    if (!written) continue;
    const auto previous = std::exchange(last_in_chat[written->chat], start);
    // A turn that the network held up can come long after its sender has given it up.
    const bool came_late =
        start.at - start->asked_at > transit || (previous && previous.at - previous->asked_at > transit);
    if (previous && !came_late && !history.first(&RunEnded::run, previous->run).before(start.index)) {
      breaches.push_back(breach("a chat ran two turns at once", previous, start));
    }
  }
  return breaches;
}

Breaches fresh_capacity(const History& history) {
  Breaches breaches =
      check_continuations(history, [&](const Request& request, std::size_t place) -> std::optional<Breach> {
        const Run& failed = request.runs[place - 1];
        const Run& run = request.runs[place];
        if (!failed.failed()) return std::nullopt;
        const std::vector<Duration> waits = allowed_waits(history, request);
        const std::string ran_again = in_quotes(request.marker) + " ran again";
        if (failed.ended_as(RunEnd::error)) {
          return breach(ran_again + " after an error that was not spent quota", failed.end, run.start);
        }
        if (place > waits.size()) {
          return breach(ran_again + " past its limit of attempts", failed.end, run.start);
        }
        const Duration skipped =
            clock_steps_before(history, run.start.index) - clock_steps_before(history, failed.end.index);
        if (run.start.at - failed.end.at + skipped < waits[place - 1] - transit) {
          return breach(ran_again + " before its wait of " + describe(waits[place - 1]) + " was over",
                        failed.end, run.start);
        }
        return check_capacity(history, ran_again, failed, run);
      });
  for (const Request& request : requests_in(history)) {
    if (request.repairs.empty() || request.runs.empty()) continue;
    const std::string had_repair = in_quotes(request.marker) + " had a repair";
    if (request.repairs.size() > 1) {
      breaches.push_back(breach(had_repair + " twice", request.repairs[0].start, request.repairs[1].start));
    } else if (auto found =
                   check_capacity(history, had_repair, request.runs.back(), request.repairs.front())) {
      breaches.push_back(std::move(*found));
    }
  }
  return breaches;
}

Breaches fresh_context(const History& history) {
  Breaches breaches =
      check_continuations(history, [&](const Request& request, std::size_t place) -> std::optional<Breach> {
        const auto& start = request.runs[place].start;
        const auto used = earlier_use(history, start);
        if (request.runs[place - 1].start->executor != Executor::antigravity || !used) return std::nullopt;
        return breach(in_quotes(request.marker) + " was continued in a context that had been used before",
                      used, start);
      });
  for (const auto& start : history.all<RunStarted>()) {
    if (start->restricted && !start->request.name.empty()) {
      breaches.push_back(breach(in_quotes(start->request) + " ran in a restricted context", start));
    }
    if (start->repairs.name.empty()) continue;
    if (const auto used = earlier_use(history, start); used || !start->restricted) {
      breaches.push_back(
          breach(in_quotes(start->repairs) + " had a repair in a context that was not new and read-only",
                 used, start));
    }
  }
  return breaches;
}

}  // namespace quotasim::rules
