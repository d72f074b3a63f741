#include "conformance/subjects/needs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "recovery/io/names.hpp"

namespace quotasim::subjects {
namespace {

using namespace std::chrono_literals;
using scenario::Scenario;
namespace io = recovery::io;

constexpr io::Duration long_wait = 10s;
constexpr auto whichever = [](const auto&) { return true; };

std::optional<std::string> lacking_as_relay(const Program& program, const Scenario& scenario) {
  const auto asks = [&](auto test) { return scenario.any<scenario::Request>(test); };
  const auto& told = program.variables_used;
  if (program.apis && !program.apis->contains(scenario.api)) return "it does not serve this API";
  const bool as_steward = asks([](const auto& request) { return request.as == fixtures::Consumer::steward; });
  if (!program.has_steward_path &&
      (as_steward || asks([](const auto& request) { return request.crossed; }))) {
    return "it has no steward path";
  }
  if (as_steward && !told.contains("steward_token")) return "it is not told ${steward_token}";
  if (told.contains("model") && !told.contains("model2") &&
      asks([](const auto& request) { return request.model == fixtures::Model::second; })) {
    return "it is told ${model}, and not ${model2}";
  }
  if (program.traits.keys.size() < 2 && scenario.any<scenario::Exhaust>([](const auto& exhaust) {
        return exhaust.supply == scenario::Supply::key;
      })) {
    return "it has only one key";
  }
  return std::nullopt;
}

std::optional<std::string> lacking_as_worker(const Program& program, const Scenario& scenario) {
  const bool needs_app = scenario.policy != history::Policy() ||
                         scenario.any<scenario::ChangePolicy>(whichever) ||
                         scenario.any<scenario::Send>([](const auto& send) {
                           return send.via == history::Channel::app || send.chat != history::Chat::main;
                         });
  if (needs_app && !program.traits.has_app) return "it has no App";
  const bool needs_pool =
      scenario.policy.steward_api_pool || scenario.any<scenario::ChangePolicy>([](const auto& change) {
        return change.steward_api_pool.value_or(false);
      });
  if (needs_pool && !program.variables_used.contains("relay")) return "it does not use an API pool";
  return std::nullopt;
}

}  // namespace

std::optional<std::string> what_is_lacking(const Program& program, const Scenario& scenario) {
  if (scenario.kind != program.kind) return fmt::format("it is not a {}", io::name_of(scenario.kind));
  if (std::ranges::any_of(scenario.steps,
                          [](const scenario::Step& step) { return step.at && step.at->is_transaction(); })) {
    return "only the simulator can stop at a transaction";
  }
  return (scenario.kind == scenario::Kind::relay ? lacking_as_relay : lacking_as_worker)(program, scenario);
}

bool needs_moved_clock(const Scenario& scenario) {
  const auto is_long_silence = [](const scenario::NextAnswer& answer) {
    return is_silence(answer.script.fault) && answer.script.pause.value_or(long_wait) >= long_wait;
  };
  return scenario.kind == scenario::Kind::worker || scenario.any<scenario::NextAnswer>(is_long_silence) ||
         scenario.any<scenario::Exhaust>([](const auto& exhaust) { return exhaust.fault.stays_open; }) ||
         scenario.any<scenario::Wait>([](const auto& wait) { return wait.duration >= long_wait; }) ||
         scenario.any<scenario::Delay>([](const auto& delay) { return delay.duration >= long_wait; }) ||
         scenario.any<scenario::Crash>([](const auto& crash) { return crash.down_for >= long_wait; });
}

}  // namespace quotasim::subjects
