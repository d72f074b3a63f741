// What the catalogue must cover. Each test fails when a rule, a hold reason or a fault is added without a
// scenario.
#include <gmock/gmock.h>

#include "conformance/rules/exchanges.hpp"
#include "conformance/rules/requests.hpp"
#include "conformance/runner/story.hpp"
#include "conformance/scenario/catalogue.hpp"
#include "conformance/scenario/scenario_file.hpp"
#include "conformance/subjects/subjects.hpp"
#include "recovery/io/names.hpp"

namespace quotasim::runner {
namespace {

using history::History;
using history::RunEnd;
using rules::Exchange;
using rules::Request;
using scenario::Scenario;
using std::ranges::any_of;

History played_on_head(const Scenario& scenario) {
  const auto head = subjects::load_subject("head");
  History history;
  play(scenario, head->traits(), *head->drive(scenario, 1, Process::fresh), history);
  return history;
}

using Occasion = std::function<bool(const History&)>;

Occasion of_request(bool (*test)(const History&, const Request&)) {
  return [test](const History& history) {
    return any_of(rules::requests_in(history),
                  [&](const Request& request) { return !request.runs.empty() && test(history, request); });
  };
}

/// The test also gets the number of requests that follow.
Occasion of_exchange(bool (*test)(const Exchange&, const rules::Call&, std::size_t)) {
  return [test](const History& history) {
    const std::vector<Exchange> exchanges = rules::exchanges_in(history);
    std::size_t later = exchanges.size();
    return any_of(exchanges, [&](const Exchange& exchange) {
      --later;
      return any_of(exchange.calls,
                    [&](const rules::Call& call) { return call.end && test(exchange, call, later); });
    });
  };
}

/// For each rule, what must happen in a run for a careless subject to break it there. A label in a scenario
/// would say only what its writer hoped.
std::map<std::string_view, Occasion> occasions() {
  using H = const History&;
  using R = const Request&;
  using E = const Exchange&;
  using C = const rules::Call&;
  using N = std::size_t;
  return {
      {"original-source-fence", of_request([](H, R r) {
         return r.runs[0].ended_as(RunEnd::quota) && !r.runs[0].effect && !r.stops.empty();
       })},
      {"no-unknown-effect-replay",
       of_request([](H, R r) { return r.runs[0].ended_as(RunEnd::quota) && r.runs[0].effect; })},
      {"single-queue-idempotence", of_request([](H h, R r) {
         return any_of(h.all<history::MessageAcknowledged>(), [&](const auto& again) {
           return again->message == r.marker && r.runs[0].end.before(again.index);
         });
       })},
      {"original-reply-readback",
       [](H h) {
         const auto replies = h.all<history::ReplyPosted>();
         const auto restarts = h.all<history::Restarted>();
         return !replies.empty() && !restarts.empty() &&
                restarts[0].at - replies[0].at > std::chrono::hours(1) &&
                h.all<history::Disruption>()[0].at - replies[0].at < rules::transit;
       }},
      {"failed-turn-retention",
       [](H h) {
         const auto reads = h.all<history::RequestRead>();
         return reads.size() > 1 && !reads[0]->failed_turns.empty() && reads[0]->request == reads[1]->request;
       }},
      {"fresh-capacity", of_request([](H h, R r) {
         return r.runs.size() > 1 && h.first(&history::CapacityReported::available, false);
       })},
      {"fresh-context", of_request([](H h, R r) {
         return r.runs.size() > 1 && r.runs[0].start->executor == history::Executor::antigravity &&
                h.first(&history::RunStarted::restricted, true).before(r.runs[1].start.index);
       })},
      {"eventual-recovery", of_request([](H, R r) {
         return r.runs[0].ended_as(RunEnd::quota) && r.runs.back().ended_as(RunEnd::answered);
       })},
      {"no-invented-success",
       of_exchange([](E, C c, N) { return c.was_accepted() && c.end->sent.ending == history::Ending::cut; })},
      {"output-intact", of_exchange([](E, C c, N) { return !c.end->sent.output.empty() && c.refusal; })},
      {"structured-errors-only",
       of_exchange([](E, C c, N later) { return c.answer && c.answer->quotes_an_error && later > 0; })},
      {"bounded-attempts",
       of_exchange([](E e, C, N) { return e.calls.size() > 1 && e.calls.back().refusal; })},
      {"private-key-owner", of_exchange([](E, C c, N) { return c.answer && c.answer->status == 401; })},
      {"started-stream",
       of_exchange([](E, C c, N) { return c.was_accepted() && c.refusal && c.end->sent.output.empty(); })},
      {"quota-feedback",
       of_exchange([](E, C c, N later) { return c.was_accepted() && c.refusal && later > 1; })},
      {"no-ambiguous-retry", of_exchange([](E e, C c, N) { return !c.answer && !e.client_left(); })},
      {"key-cooldown",
       of_exchange([](E, C c, N later) { return c.refusal && c.refusal->wait && later > 1; })},
      {"consumer-role", [](H h) { return !!h.first(&history::ClientAsked::crossed, true); }},
      {"content-free-state",
       of_exchange([](E, C c, N) { return c.end->sent.body.contains(history::error_text_marker); })},
      {"incremental-delivery", of_exchange([](E e, C c, N) {
         return c.end->sent.sound_output_size > 0U && e.end.at - e.ask.at > 2 * rules::transit;
       })},
      {"exact-proof", of_request([](H, R r) {
         return r.runs[0].ended_as(RunEnd::quota) && !r.runs[0].effect && r.runs[0].obscured;
       })},
      {"exact-queue", of_request([](H, R r) { return !!r.runs[0].interrupt; })},
      {"exact-replies", of_request([](H, R r) { return !r.repairs.empty(); })},
      {"exact-hold",
       [](H h) {
         return any_of(h.all<history::RequestRead>(), [](const auto& read) { return !read->hold.empty(); });
       }},
      {"exact-answers", of_exchange([](E, C c, N) { return c.answer && c.answer->status == 500; })},
      {"exact-rests",
       of_exchange([](E, C c, N later) { return c.refusal && !c.refusal->wait && later > 1; })},
      {"cancel-upstream",
       of_exchange([](E e, C c, N) { return e.client_left() && e.end.before(c.end.index); })},
  };
}

TEST(Coverage, EachRuleHasAScenarioThatCouldBreakIt) {
  std::map<std::string_view, Occasion> unmet = occasions();
  for (const rules::Rule& rule : rules::all_rules()) EXPECT_TRUE(unmet.contains(rule.name)) << rule.name;
  for (const Scenario& scenario : scenario::select({})) {
    const History history = played_on_head(scenario);
    for (const rules::Rule& rule : rules::all_rules()) {
      const bool applies = applies_to(rule, scenario.kind);
      if (applies && unmet.contains(rule.name) && unmet[rule.name](history)) unmet.erase(rule.name);
    }
  }
  for (const auto& [rule, occasion] : unmet) ADD_FAILURE() << "no scenario puts " << rule << " to the test";
}

TEST(Coverage, AHealthyRunIsTheOccasionForNoRule) {
  for (const Scenario& scenario :
       scenario::select(std::vector<std::string>{"relay/healthy/streamed", "worker/healthy/in-order"})) {
    const History history = played_on_head(scenario);
    for (const auto& [rule, occasion] : occasions()) EXPECT_FALSE(occasion(history)) << rule;
  }
}

TEST(Coverage, EachHoldReasonIsExpectedByAScenario) {
  std::set<std::string> held;
  std::set<std::string> held_meanwhile;
  for (const Scenario& scenario : scenario::select({})) {
    for (const scenario::Expectation& expected : scenario.expectations) {
      if (expected.held) held.insert(*expected.held);
      if (expected.held_meanwhile) held_meanwhile.insert(*expected.held_meanwhile);
    }
  }
  // No backoff outlasts the calm with which a story ends.
  for (const std::string_view reason : scenario::hold_reasons()) {
    EXPECT_THAT(reason == "backoff" ? held_meanwhile : held, testing::Contains(reason));
  }
}

template <class Action, class Read>
void expect_each_value_in_a_step(Read read) {
  using Enum = std::invoke_result_t<Read, const Action&>::value_type;
  const std::vector<Scenario> catalogue = scenario::select({});
  for (const std::string_view name : io::names_of<Enum>()) {
    const auto has_it = [&](const Action& action) { return read(action) == io::named<Enum>(name); };
    EXPECT_TRUE(any_of(catalogue, [&](const Scenario& scenario) { return scenario.any<Action>(has_it); }))
        << name;
  }
}

TEST(Coverage, EachFaultAndQuirkOfTheFakesIsInAScenario) {
  using std::optional;
  expect_each_value_in_a_step<scenario::Exhaust>([](const auto& step) { return optional(step.fault.code); });
  expect_each_value_in_a_step<scenario::Exhaust>([](const auto& step) { return optional(step.fault.by); });
  expect_each_value_in_a_step<scenario::Exhaust>(
      [](const auto& step) { return optional(step.fault.framing); });
  expect_each_value_in_a_step<scenario::Exhaust>(
      [](const auto& step) { return optional(step.fault.wait_as); });
  expect_each_value_in_a_step<scenario::NextAnswer>(
      [](const auto& step) { return optional(step.script.fault); });
  expect_each_value_in_a_step<scenario::NextRun>(
      [](const auto& step) { return optional(step.script.first); });
  expect_each_value_in_a_step<scenario::NextRun>([](const auto& step) { return step.script.error; });
  expect_each_value_in_a_step<scenario::Tamper>([](const auto& step) { return optional(step.how); });
  expect_each_value_in_a_step<scenario::Refuse>(
      [](const auto& step) { return optional(step.refusal.error); });
  expect_each_value_in_a_step<scenario::TurnOn>([](const auto& step) { return optional(step.quirk); });
}

TEST(Coverage, EachScenarioIsAStoryOfItsOwnWithATitleOfOneLine) {
  std::map<std::string, std::string> name_by_trace;
  std::set<std::string> titles;
  for (const Scenario& scenario : scenario::select({})) {
    const auto [first, is_new] = name_by_trace.emplace(played_on_head(scenario).trace_hash(), scenario.name);
    EXPECT_TRUE(is_new) << scenario.name << " plays just as " << first->second;
    EXPECT_TRUE(titles.insert(scenario.title).second) << scenario.name;
    EXPECT_LE(scenario.title.size(), 100) << scenario.name;
    EXPECT_FALSE(scenario.expectations.empty()) << scenario.name;
  }
}

}  // namespace
}  // namespace quotasim::runner
