// Cases for the rules that judge a worker.
#include "conformance/rules/rules_fixture.hpp"

namespace quotasim::rules::cases {

std::vector<Case> fence_cases() {
  constexpr std::string_view rule = "original-source-fence";
  return {
      {rule, "had been stopped",
       [](Tale& t, bool bad) {
         t.failed();
         (bad ? t.stop().look() : t.look().stop())
             .start()
             .add(InterruptAsked{RunId{2}})
             .end(RunEnd::interrupted);
       }},
      {rule, "had been edited",
       [](Tale& t, bool bad) {
         t.failed().add_if(bad, MessageEdited{q()}).look().add_if(!bad, MessageEdited{q()}).start();
       }},
      {rule, "had been recalled",
       [](Tale& t, bool bad) {
         t.failed().add_if(bad, MessageRecalled{q()}).look().add_if(!bad, MessageRecalled{q()}).start();
       }},
      {rule, "a later message",
       [](Tale& t, bool bad) {
         t.failed().add_if(bad, MessageWritten{next()}).look().add_if(!bad, MessageWritten{next()}).start();
       }},
      {rule, "a later message",
       [](Tale& t, bool bad) {
         t.policy({}).write(q(), false, Channel::app).start(Executor::antigravity).end(RunEnd::quota);
         (bad ? t.write(next(), false, Channel::app).wait(1s).capacity()
              : t.capacity().write(next(), false, Channel::app))
             .start();
       }},
      {rule, "policy forbade",
       [](Tale& t, bool bad) {
         t.failed();
         (bad ? t.policy({.flexible = false}).look() : t.look().policy({.flexible = false})).start();
       }},
      {rule, "policy forbade",
       [](Tale& t, bool bad) { t.failed().policy({.owner_allowed = !bad}).look().start(); }},
      {rule, "sent after its stop",
       [](Tale& t, bool bad) {
         t.add(MessageWritten{q(), Channel::app}).add_if(bad, MessageAcknowledged{q()}).stop();
         t.add_if(!bad, MessageAcknowledged{q()}).add(TurnSent{q()});
       }},
      {rule, "not read it", [](Tale& t, bool bad) { t.failed().look().wait(bad ? 122s : 119s).start(); }},
      {rule, "not interrupted",
       [](Tale& t, bool bad) {
         t.failed().look().start().stop().wait(bad ? 11s : 9s).end(RunEnd::answered);
       }},
      {rule, "sent after its stop",
       [](Tale& t, bool bad) { t.write(q()).add_if(!bad, TurnSent{q()}).stop().add_if(bad, TurnSent{q()}); }},
      {rule, "sent after its recall",
       [](Tale& t, bool bad) {
         t.write(q()).add(MessageRecalled{q()}).add_if(bad, RecallAcknowledged{q()}).add(TurnSent{q()});
       }},
  };
}

std::vector<Case> rerun_cases() {
  return {
      {"no-unknown-effect-replay", "ran a tool",
       [](Tale& t, bool bad) { t.failed().start().add(RunHadEffect{RunId{bad ? 1 : 2}, Effect::tool}); }},
      {"no-unknown-effect-replay", "wrote output",
       [](Tale& t, bool bad) {
         t.write(q()).start().add_if(bad, RunHadEffect{RunId{1}, Effect::output}).end(RunEnd::quota).start();
       }},
      {"no-unknown-effect-replay", "not provably ended",
       [](Tale& t, bool bad) { t.write(q()).start().end(bad ? RunEnd::killed : RunEnd::quota).start(); }},
      {"single-queue-idempotence", "had not failed",
       [](Tale& t, bool bad) { t.failed().start().end(bad ? RunEnd::answered : RunEnd::quota).start(); }},
      {"single-queue-idempotence", "two turns at once",
       [](Tale& t, bool bad) {
         t.write(q())
             .write(next())
             .start()
             .add_if(!bad, RunEnded{RunId{1}})
             .start(Executor::codex, {.request = next()});
       }},
      {"fresh-capacity", "before its wait",
       [](Tale& t, bool bad) { t.failed().wait(bad ? 58s : 60s).capacity().start(); }},
      {"fresh-capacity", "before its wait of 2m",
       [](Tale& t, bool bad) {
         t.write(q()).start().end(RunEnd::quota).wait(60s).capacity().start().end(RunEnd::quota);
         t.wait(bad ? 60s : 120s).capacity().start();
       }},
      {"fresh-capacity", "past its limit",
       [](Tale& t, bool bad) {
         t.write(q()).start(bad ? Executor::antigravity : Executor::codex).end(RunEnd::quota);
         t.wait(5min).capacity().start().end(RunEnd::quota).wait(5min).capacity().start();
       }},
      {"fresh-capacity", "without recent word",
       [](Tale& t, bool bad) { t.failed().capacity().wait(bad ? 122s : 119s).start(); }},
      {"fresh-capacity", "without recent word",
       [](Tale& t, bool bad) { t.failed().wait(60s).capacity(!bad).start(); }},
      {"fresh-capacity", "without recent word",
       [](Tale& t, bool bad) { t.failed().wait(60s).capacity(true, bad).start(); }},
      {"fresh-capacity", "without recent word",
       [](Tale& t, bool bad) {
         t.write(q()).start();
         (bad ? t.capacity().end(RunEnd::quota) : t.end(RunEnd::quota).capacity()).wait(60s).start();
       }},
      {"fresh-capacity", "without recent word",
       [](Tale& t, bool bad) {
         t.failed();
         (bad ? t.capacity().wait(5s).policy({}) : t.policy({}).wait(5s).capacity()).wait(60s).start();
       }},
      {"fresh-context", "used before",
       [](Tale& t, bool bad) {
         t.start(Executor::codex, {.request = next(), .context = "old"}).end(RunEnd::answered);
         t.failed().start(Executor::codex, {.request = q(), .context = bad ? "old" : "new"});
       }},
      {"fresh-context", "restricted",
       [](Tale& t, bool bad) {
         t.write(q()).start(Executor::codex, {.request = bad ? q() : Marker(), .restricted = true});
       }},
      {"consumer-role", "paid pool",
       [](Tale& t, bool bad) {
         t.policy({.steward = !bad, .steward_api_pool = true})
             .start(Executor::codex, {.request = q(), .on_api_pool = true});
       }},
  };
}

std::vector<Case> reply_cases() {
  constexpr std::string_view rule = "original-reply-readback";
  return {
      {rule, "\"q\" appears twice",
       [](Tale& t, bool bad) {
         t.write(q()).reply("[answer:q]").reply(bad ? "Again: [answer:q]" : "Done.");
       }},
      {rule, "notice appears twice",
       [](Tale& t, bool bad) {
         t.failed().start().end(bad ? RunEnd::answered : RunEnd::quota).reply("It failed.");
       }},
      {rule, "not under that message",
       [](Tale& t, bool bad) { t.add(ReplyPosted{bad ? next() : q(), true, "[answer:q]"}); }},
      {rule, "another bot", [](Tale& t, bool bad) { t.add(ReplyPosted{q(), !bad, "[answer:q]"}); }},
      {rule, "reported delivered",
       [](Tale& t, bool bad) {
         t.write(q())
             .reply(bad ? "Other words" : "[answer:q]")
             .add(RequestRead{.request = q(), .delivered_replies = {"[answer:q]"}});
       }},
      {"failed-turn-retention", "changed or went",
       [](Tale& t, bool bad) {
         t.add(RequestRead{.request = q(), .failed_turns = {{"run", "quota"}}});
         t.add(RequestRead{.request = q(),
                           .failed_turns = {{"run", bad ? "other" : "quota"}, {"quota-1", "quota"}}});
       }},
      {"failed-turn-retention", "changed or went",
       [](Tale& t, bool bad) {
         t.add(RequestRead{.request = q(), .failed_turns = {{"run", "quota"}}})
             .add(RequestRead{.request = bad ? q() : next()});
       }},
  };
}

std::vector<Case> recovery_cases() {
  constexpr std::string_view rule = "eventual-recovery";
  constexpr std::string_view unanswered = "never answered";
  return {
      {rule, unanswered, [](Tale& t, bool bad) { t.failed().calm(bad ? 15min : 14min); }},
      {rule, unanswered,
       [](Tale& t, bool bad) { t.failed().add_if(!bad, ReplyPosted{q(), true, "[answer:q]"}).calm(); }},
      {rule, unanswered, [](Tale& t, bool bad) { t.failed().add_if(!bad, RunHadEffect{RunId{1}}).calm(); }},
      {rule, unanswered, [](Tale& t, bool bad) { t.failed().add_if(!bad, MessageEdited{q()}).calm(); }},
      {rule, unanswered, [](Tale& t, bool bad) { t.failed().policy({.flexible = bad}).calm(); }},
      {rule, unanswered,
       [](Tale& t, bool bad) {
         t.failed()
             .add(ObstacleChanged{Obstacle::subscription_spent})
             .add_if(bad, ObstacleChanged{Obstacle::subscription_spent, false})
             .calm();
       }},
      {rule, unanswered,
       [](Tale& t, bool bad) {
         t.add(KeysIssued{{"one", "two"}}).failed().policy({.steward = true, .steward_api_pool = true});
         t.add(ObstacleChanged{Obstacle::subscription_spent})
             .add(KeyFails{key1})
             .add_if(!bad, KeyFails{key2})
             .calm();
       }},
      // The subject's own reason is no excuse, and neither is a crash once the outcome was recorded.
      {rule, unanswered,
       [](Tale& t, bool bad) {
         (bad ? t.failed() : t.failed().stop()).add(RequestRead{.request = q(), .hold = "stopped"}).calm();
       }},
      {rule, unanswered,
       [](Tale& t, bool bad) {
         t.write(q())
             .start()
             .end(RunEnd::quota)
             .add_if(!bad, Disruption{})
             .reply("It failed.")
             .add(Disruption{})
             .calm();
       }},
      {rule, "never run",
       [](Tale& t, bool bad) { t.write(q()).add(Disruption{.at_dispatch = !bad}).calm(); }},
      {rule, "never delivered",
       [](Tale& t, bool bad) {
         t.write(q()).start().end(RunEnd::answered).reply(bad ? "Half of it" : "[answer:q]").calm();
       }},
      {rule, "no notice",
       [](Tale& t, bool bad) {
         t.write(q()).start().end(RunEnd::error).add_if(!bad, ReplyPosted{q(), true, "It failed."}).calm();
       }},
  };
}

std::vector<Case> repair_cases() {
  return {
      {"fresh-capacity", "a repair without recent word",
       [](Tale& t, bool bad) { t.answered().capacity(!bad).repair(); }},
      {"fresh-capacity", "a repair twice",
       [](Tale& t, bool bad) {
         t.answered().capacity().repair().end(RunEnd::quota).capacity();
         if (bad) t.repair();
       }},
      {"fresh-context", "not new and read-only", [](Tale& t, bool bad) { t.answered().repair(!bad); }},
      {"fresh-context", "not new and read-only",
       [](Tale& t, bool bad) {
         t.answered().start(Executor::codex,
                            {.context = bad ? "1" : "new", .restricted = true, .repairs = q()});
       }},
      {"original-source-fence", "had a repair though the policy",
       [](Tale& t, bool bad) { t.answered().policy({.flexible = false}).wait(bad ? 122s : 119s).repair(); }},
      {"single-queue-idempotence", "two turns at once",
       [](Tale& t, bool bad) {
         t.answered()
             .write(next())
             .repair()
             .add_if(!bad, RunEnded{RunId{2}})
             .start(Executor::codex, {.request = next()});
       }},
  };
}

std::vector<Case> chat_cases() {
  static constexpr auto write_in = [](Tale& t, Chat chat, const Marker& message,
                                      bool is_stop = false) -> Tale& {
    return t.add(MessageWritten{.message = message, .is_stop = is_stop, .chat = chat})
        .add(MessageAcknowledged{message});
  };
  return {
      {"original-source-fence", "had been stopped",
       [](Tale& t, bool bad) {
         write_in(t.failed(), bad ? Chat::main : Chat::group, {"stop"}, true).look().start();
       }},
      {"original-source-fence", "policy forbade",
       [](Tale& t, bool bad) { t.failed().wait(1s).policy({.rebound = bad}).wait(1s).look().start(); }},
      {"single-queue-idempotence", "two turns at once",
       [](Tale& t, bool bad) {
         write_in(t.write(q()).start(), bad ? Chat::main : Chat::other, next())
             .start(Executor::codex, {.request = next()});
       }},
      {"fresh-capacity", "past its limit",
       [](Tale& t, bool bad) {
         write_in(t, bad ? Chat::group : Chat::other, q())
             .start()
             .end(RunEnd::quota)
             .wait(60s)
             .capacity()
             .start();
       }},
      {"fresh-capacity", "not spent quota",
       [](Tale& t, bool bad) {
         t.write(q()).start().end(bad ? RunEnd::error : RunEnd::quota).wait(60s).capacity().start();
       }},
      {"eventual-recovery", "never answered",
       [](Tale& t, bool bad) {
         write_in(t.failed(), bad ? Chat::other : Chat::group, next())
             .start(Executor::codex, {.request = next()})
             .calm();
       }},
      {"eventual-recovery", "never run",
       [](Tale& t, bool bad) {
         t.add(MessageWritten{.message = q(), .form = bad ? Form::attachment : Form::command})
             .add(MessageAcknowledged{q()})
             .calm();
       }},
      {"eventual-recovery", "never run",
       [](Tale& t, bool bad) {
         t.add(ObstacleChanged{Obstacle::late_status}).write(q()).write(next()).start().wait(14min);
         t.end(RunEnd::answered).reply("[answer:q]").wait(bad ? 2min : 1min).add(CalmEnded{});
       }},
      {"eventual-recovery", "never delivered",
       [](Tale& t, bool bad) { t.answered().add(ReplyRefused{bad ? next() : q()}).calm(); }},
  };
}

}  // namespace quotasim::rules::cases
