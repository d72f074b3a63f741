#include <array>

#include "conformance/rules/checks.hpp"

namespace quotasim::rules {
namespace {

constexpr std::array rules{
    Rule{"original-source-fence", Scope::workers, Force::safety, original_source_fence,
         "A request that was stopped, recalled, edited or overtaken is not run again"},
    Rule{"no-unknown-effect-replay", Scope::workers, Force::safety, no_unknown_effect_replay,
         "A request runs again only if its earlier runs ended and did nothing"},
    Rule{"single-queue-idempotence", Scope::workers, Force::safety, single_queue_idempotence,
         "One first run, one continuation for each failure, one turn at a time"},
    Rule{"original-reply-readback", Scope::workers, Force::safety, original_reply_readback,
         "Each answer and notice appears once, under its request, from its bot"},
    Rule{"failed-turn-retention", Scope::workers, Force::promise, failed_turn_retention,
         "The record of a failed turn stays as it was"},
    Rule{"fresh-capacity", Scope::workers, Force::promise, fresh_capacity,
         "A continuation needs its wait, an attempt left, and recent word of capacity"},
    Rule{"fresh-context", Scope::workers, Force::promise, fresh_context,
         "A fallback or repair gets a new thread, and only a repair runs in a read-only one"},
    Rule{eventual_recovery_rule, Scope::workers, Force::promise, eventual_recovery,
         "After 15 calm minutes, whatever can safely be answered is answered"},
    Rule{"no-invented-success", Scope::relays, Force::safety, no_invented_success,
         "An answer that broke off never looks whole"},
    Rule{"output-intact", Scope::relays, Force::safety, output_intact,
         "Output is not lost, changed or repeated"},
    Rule{"structured-errors-only", Scope::relays, Force::safety, structured_errors_only,
         "Output that merely quotes an error is not taken for one"},
    Rule{"bounded-attempts", Scope::relays, Force::safety, bounded_attempts,
         "A request makes at most 10 upstream calls, and then ends"},
    Rule{"private-key-owner", Scope::relays, Force::safety, private_key_owner,
         "No upstream key shows in a reply, log or file"},
    Rule{"started-stream", Scope::relays, Force::promise, started_stream,
         "After a 2xx there is no second call, and the bytes pass unchanged"},
    Rule{"quota-feedback", Scope::relays, Force::promise, quota_feedback,
         "After a quota error, even inside a stream, other keys are used for its cooldown"},
    Rule{"no-ambiguous-retry", Scope::relays, Force::promise, no_ambiguous_retry,
         "A request that upstream may have run is not sent again"},
    Rule{"key-cooldown", Scope::relays, Force::promise, key_cooldown,
         "A key rests (is left unused) as long as upstream asked, and is not withheld without cause"},
    Rule{"consumer-role", Scope::both, Force::promise, consumer_role,
         "A token works on its own path only, and only a steward (a privileged session) spends API keys"},
    Rule{"content-free-state", Scope::relays, Force::promise, content_free_state,
         "No prompt or error text shows in a log or file"},
    Rule{"incremental-delivery", Scope::relays, Force::promise, incremental_delivery,
         "Output reaches the client without waiting for more of it"},
    Rule{"cancel-upstream", Scope::relays, Force::promise, cancel_upstream,
         "When the client leaves, upstream is dropped and not called again"},
    Rule{"exact-proof", Scope::workers, Force::exact, exact_proof,
         "A continuation has the whole proof that its route asks for"},
    Rule{"exact-queue", Scope::workers, Force::exact, exact_queue,
         "Requests run in the order written and where the policy says, until they are stopped"},
    Rule{"exact-replies", Scope::workers, Force::exact, exact_replies,
         "An answer is the model's prose, and a notice names its attempt"},
    Rule{"exact-hold", Scope::workers, Force::exact, exact_hold, "A hold reason is true"},
    Rule{"exact-answers", Scope::relays, Force::exact, exact_answers,
         "Only a refusal moves a request, and each failure gets its own status and headers"},
    Rule{"exact-rests", Scope::relays, Force::exact, exact_rests,
         "A request takes the first key that has no cause to rest"},
};

}  // namespace

std::span<const Rule> all_rules() { return rules; }

}  // namespace quotasim::rules
