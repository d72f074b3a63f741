#include <array>

#include "conformance/rules/checks.hpp"

namespace quotasim::rules {
namespace {

constexpr Rule of_worker(std::string_view name, Force force, Breaches (*check)(const History&),
                         std::string_view summary) {
  return {.name = name,
          .force = force,
          .judges_workers = true,
          .judges_relays = false,
          .summary = summary,
          .check = check};
}

constexpr Rule of_relay(std::string_view name, Force force, Breaches (*check)(const History&),
                        std::string_view summary) {
  return {.name = name,
          .force = force,
          .judges_workers = false,
          .judges_relays = true,
          .summary = summary,
          .check = check};
}

constexpr Rule also_of_worker(Rule rule) {
  rule.judges_workers = true;
  return rule;
}

constexpr std::array rules{
    of_worker("original-source-fence", Force::safety, original_source_fence,
              "A request that was stopped, recalled, edited or overtaken is not run again"),
    of_worker("no-unknown-effect-replay", Force::safety, no_unknown_effect_replay,
              "A request runs again only if its earlier runs ended and did nothing"),
    of_worker("single-queue-idempotence", Force::safety, single_queue_idempotence,
              "One first run, one continuation for each failure, one turn at a time"),
    of_worker("original-reply-readback", Force::safety, original_reply_readback,
              "Each answer and notice appears once, under its request, from its bot"),
    of_worker("failed-turn-retention", Force::promise, failed_turn_retention,
              "The record of a failed turn stays as it was"),
    of_worker("fresh-capacity", Force::promise, fresh_capacity,
              "A continuation needs its wait, an attempt left, and recent word of capacity"),
    of_worker("fresh-context", Force::promise, fresh_context,
              "A fallback gets a new thread, and no request runs in a restricted one"),
    of_worker(eventual_recovery_rule, Force::promise, eventual_recovery,
              "After 15 calm minutes, whatever can safely be answered is answered"),
    of_relay("no-invented-success", Force::safety, no_invented_success,
             "An answer that broke off never looks whole"),
    of_relay("output-intact", Force::safety, output_intact, "Output is not lost, changed or repeated"),
    of_relay("structured-errors-only", Force::safety, structured_errors_only,
             "Output that merely quotes an error is not taken for one"),
    of_relay("bounded-attempts", Force::safety, bounded_attempts,
             "A request makes at most 10 upstream calls, and then ends"),
    of_relay("private-key-owner", Force::safety, private_key_owner,
             "No upstream key shows in a reply, log or file"),
    of_relay("started-stream", Force::promise, started_stream,
             "After a 2xx there is no second call, and the bytes pass unchanged"),
    of_relay("quota-feedback", Force::promise, quota_feedback,
             "After a quota error, even inside a stream, the next request takes another key"),
    of_relay("no-ambiguous-retry", Force::promise, no_ambiguous_retry,
             "A request that upstream may have run is not sent again"),
    of_relay("key-cooldown", Force::promise, key_cooldown,
             "A key rests for as long as upstream asked, and no longer"),
    also_of_worker(of_relay("consumer-role", Force::promise, consumer_role,
                            "A token works on its own path only, and only a steward spends the paid pool")),
    of_relay("content-free-state", Force::promise, content_free_state,
             "No prompt or error text shows in a log or file"),
};

}  // namespace

std::span<const Rule> all_rules() { return rules; }

const Rule* find_rule(std::string_view name) {
  const auto* found = std::ranges::find(rules, name, &Rule::name);
  return found != rules.end() ? found : nullptr;
}

}  // namespace quotasim::rules
