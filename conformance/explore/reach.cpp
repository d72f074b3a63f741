#include "conformance/explore/reach.hpp"

#include <fmt/core.h>

#include "conformance/explore/generator.hpp"
#include "conformance/rules/exchanges.hpp"
#include "conformance/rules/requests.hpp"
#include "conformance/scenario/scenario_file.hpp"

namespace quotasim::explore {
namespace {

using scenario::Kind;

std::string hold_label(std::string_view reason) { return fmt::format("hold: {}", reason); }
std::string point_label(const scenario::Point& point) {
  return fmt::format("point: {} {} {}", io::name_of(point.party), io::name_of(point.side), point.operation);
}
std::string fault_label(std::string_view verb) { return fmt::format("fault: {}", verb); }
std::string fault_label(std::string_view verb, std::string_view key, std::string_view value) {
  return fmt::format("fault: {} {}={}", verb, key, value);
}

template <class Enum>
void add_each(Labels& labels, std::string_view verb, std::string_view key) {
  for (const std::string_view value : io::names_of<Enum>()) labels.insert(fault_label(verb, key, value));
}

void add_for_relays(Labels& labels) {
  add_each<fixtures::ErrorCode>(labels, "exhaust", "code");
  add_each<fixtures::ErrorShape>(labels, "exhaust", "by");
  // It is what a step without the key does.
  labels.erase(fault_label("exhaust", "by", "status"));
  add_each<fixtures::Framing>(labels, "exhaust", "framing");
  add_each<fixtures::WaitForm>(labels, "exhaust", "wait_as");
  add_each<fixtures::AnswerFault>(labels, "next_answer", "will");
  add_each<fixtures::Breakage>(labels, "break_body", "how");
  labels.insert(fault_label("crash", "what", "upstream"));
}

void add_for_workers(Labels& labels, const runner::Traits& traits) {
  for (const char* verb : {"stop", "edit", "recall", "redeliver"}) labels.insert(fault_label(verb));
  add_each<fixtures::Prelude>(labels, "next_run", "first");
  add_each<fixtures::RunError>(labels, "next_run", "error");
  add_each<fixtures::Metadata>(labels, "next_run", "metadata");
  add_each<fixtures::Tampering>(labels, "tamper", "how");
  add_each<fixtures::LarkError>(labels, "refuse", "with");
  add_each<fixtures::Quirk>(labels, "turn_on", "quirk");
  labels.insert(fault_label("crash", "what", "codex"));
  if (!traits.has_app) return;
  labels.insert(fault_label("policy"));
  for (const std::string_view reason : scenario::hold_reasons()) labels.insert(hold_label(reason));
}

}  // namespace

Labels within_reach(const runner::Traits& traits) {
  Labels labels{fault_label("crash"), fault_label("fail"), fault_label("delay")};
  if (traits.is_simulated) labels.insert(fault_label("set_clock"));
  for (const Kind kind : traits.kinds) {
    kind == Kind::relay ? add_for_relays(labels) : add_for_workers(labels, traits);
    for (const scenario::Point& point : aimed_points(kind, traits)) labels.insert(point_label(point));
  }
  return labels;
}

void strike_reached(Labels& unreached, const Draft& draft, const runner::Trial& trial) {
  if (unreached.empty()) return;
  for (const auto& read : trial.history.all<history::RequestRead>()) unreached.erase(hold_label(read->hold));
  for (const auto& fired : trial.history.all<history::StepFired>()) {
    const Step& step = draft.steps.at(fired->step);
    const std::string_view verb = step.at("do").as_string();
    unreached.erase(fault_label(verb));
    for (const auto& [key, value] : step) {
      unreached.erase(fault_label(verb, key, io::json::View(value).text()));
    }
  }
  // Labels sort by their kind, with points last.
  if (unreached.empty() || !unreached.rbegin()->starts_with("point")) return;
  for (const runner::Passage& passage : trial.trail) unreached.erase(point_label(passage.point));
}

bool recovered_something(const history::History& history) {
  const auto was_continued = [&](const rules::Request& request) {
    return request.runs.size() > 1 && rules::is_answered(history, request.marker);
  };
  const auto was_moved = [](const rules::Exchange& exchange) {
    return exchange.calls.size() > 1 && exchange.received().completed;
  };
  return std::ranges::any_of(rules::requests_in(history), was_continued) ||
         std::ranges::any_of(rules::exchanges_in(history), was_moved);
}

}  // namespace quotasim::explore
