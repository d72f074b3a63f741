// For each rule, histories that break it, and near misses that differ in as little as possible and do not.
#include "conformance/rules/rules.hpp"

#include <gmock/gmock.h>

#include <algorithm>

namespace quotasim::rules {
namespace {

using namespace std::chrono_literals;
using namespace history;  // NOLINT(google-build-using-namespace): the histories are written in its terms

Marker q() { return {"q"}; }
Marker next() { return {"next"}; }
constexpr KeyNumber key1{1};
constexpr KeyNumber key2{2};

/// Writes a history in order. Each fact comes a millisecond after the last.
class Tale {
 public:
  Tale& add(Fact&& fact) {
    history.add(now_ += 1ms, Party::runner, std::move(fact));
    return *this;
  }
  Tale& add_if(bool condition, Fact&& fact) { return condition ? add(std::move(fact)) : *this; }
  Tale& wait(Duration duration) {
    now_ += duration;
    return *this;
  }

  Tale& policy(Policy policy) { return add(PolicyChanged{policy, false}).add(PolicyChanged{policy, true}); }
  Tale& write(const Marker& message, bool is_stop = false, Channel channel = Channel::lark) {
    return add(MessageWritten{message, channel, is_stop}).add(MessageAcknowledged{message});
  }
  Tale& stop() { return write({"stop"}, true); }
  Tale& start(Executor executor = Executor::codex, RunStarted run = {.request = q()}) {
    run.run = RunId{++runs_};
    run.executor = executor;
    run.asked_at = now_;
    if (run.context.empty()) run.context = std::to_string(runs_);
    return add(run);
  }
  Tale& end(RunEnd how) { return add(RunEnded{RunId{runs_}, how}); }
  Tale& reply(const std::string& text) { return add(ReplyPosted{q(), true, text}); }
  /// `q` runs on Antigravity and fails on quota, and the owner is told.
  Tale& failed() {
    return policy({}).write(q()).start(Executor::antigravity).end(RunEnd::quota).reply("It failed.");
  }
  Tale& look() { return add(MessageFetched{q()}).add(ChatListed{}); }
  Tale& capacity(bool available = true, bool of_pool = false) {
    return add(CapacityReported{of_pool, available, now_});
  }
  /// `q` is answered, and its metadata needs a repair.
  Tale& answered() {
    return policy({}).write(q()).start(Executor::antigravity).end(RunEnd::answered).wait(1s);
  }
  Tale& repair(bool restricted = true) {
    return start(Executor::codex, {.restricted = restricted, .repairs = q()});
  }
  Tale& calm(Duration length = 15min) {
    const Time since = now_;
    return wait(length).add(CalmEnded{since});
  }

  Tale& ask(const Marker& request = q(), bool crossed = false) {
    if (history.all<KeysIssued>().empty()) add(KeysIssued{{"sk-one", "sk-two"}});
    asking_ = request;
    return add(ClientAsked{request, crossed});
  }
  Tale& call(KeyNumber key, const Transcript& sent, std::optional<UpstreamRefused> refusal = {},
             bool quotes = false) {
    const CallId call{++calls_};
    add(UpstreamCalled{call, asking_, key})
        .add_if(sent.status != 0, UpstreamAnswered{call, sent.status, quotes});
    if (refusal) add(UpstreamRefused{call, refusal->limit, refusal->wait});
    return add(UpstreamEnded{call, sent});
  }
  /// Upstream sends three bytes of output, and then nothing for a minute.
  Tale& pause() {
    const CallId call{++calls_};
    return add(UpstreamCalled{call, asking_, key1})
        .add(UpstreamAnswered{call, 200})
        .add(UpstreamPauses{call, 3, 1min});
  }
  Tale& hang_up() {
    return add(UpstreamEnded{CallId{calls_}, {.status = 200, .output = "one", .ending = Ending::left}});
  }
  Tale& get(const Transcript& received, const std::string& headers = "") {
    return add(ClientEnded{asking_, received, headers});
  }

  History history;

 private:
  Time now_{};
  int runs_ = 0;
  int calls_ = 0;
  Marker asking_;
};

Transcript whole() { return {.status = 200, .body = "one two.", .output = "one two", .completed = true}; }
Transcript half(Ending ending = Ending::cut) {
  return {.status = 200, .body = "one", .output = "one", .ending = ending};
}
Transcript stream_error() { return {.status = 200, .body = "error", .error = "insufficient_quota"}; }
Transcript refused() { return {.status = 429, .error = "insufficient_quota"}; }
UpstreamRefused quota(std::optional<Duration> wait = {}) { return {.wait = wait}; }

struct Case {
  std::string_view rule;
  /// Part of the breach's message.
  std::string_view says;
  /// Writes the breaking history if `bad`, and otherwise its near miss.
  void (*tell)(Tale& t, bool bad);
};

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

std::vector<Case> answer_cases() {
  return {
      {"no-invented-success", "never said",
       [](Tale& t, bool bad) { t.ask().call(key1, bad ? half() : whole()).get(whole()); }},
      {"no-invented-success", "ended tidily",
       [](Tale& t, bool bad) { t.ask().call(key1, half()).get(half(bad ? Ending::tidy : Ending::cut)); }},
      {"no-invented-success", "ended tidily",
       [](Tale& t, bool bad) {
         t.ask().call(key1, stream_error(), quota()).get(bad ? Transcript{.status = 200} : stream_error());
       }},
      {"output-intact", "was lost",
       [](Tale& t, bool bad) {
         t.ask()
             .call(key1, {.status = 200, .output = "one", .sound_output_size = 3, .ending = Ending::cut})
             .get({.status = 200, .ending = bad ? Ending::cut : Ending::reset});
       }},
      {"output-intact", "was lost",
       [](Tale& t, bool bad) {
         t.ask().call(key1, whole()).add_if(!bad, Disruption{}).get(half(Ending::reset));
       }},
      {"output-intact", "state it whole",
       [](Tale& t, bool bad) {
         t.ask()
             .call(key1, whole())
             .get(
                 {.status = 200, .output = "one two", .restated = {bad ? "" : "one two"}, .completed = true});
       }},
      {"output-intact", "not for the client",
       [](Tale& t, bool bad) { t.ask().call(key1, bad ? whole() : half()).get({.status = 502}); }},
      {"output-intact", "not for the client",
       [](Tale& t, bool bad) {
         t.ask().call(key1, whole()).get({.status = 200, .output = "one two", .completed = !bad});
       }},
      {"output-intact", "changed or repeated",
       [](Tale& t, bool bad) {
         t.ask()
             .call(key1, half())
             .call(key2,
                   {.status = 200, .output = " two", .continued_from = bad ? "" : "one", .completed = true})
             .get(whole());
       }},
      {"no-invented-success", "ended tidily",
       [](Tale& t, bool bad) { t.ask().get({.status = bad ? 200 : 503}); }},
      {"bounded-attempts", "had no end",
       [](Tale& t, bool bad) {
         t.ask().call(key1, half()).add_if(!bad, OperationDelayed{2min, true}).wait(2min).get(half());
       }},
      {"output-intact", "changed or repeated",
       [](Tale& t, bool bad) {
         t.ask()
             .call(key1, half())
             .call(key2, whole())
             .get({.status = 200, .output = bad ? "oneone two" : "one two", .completed = true});
       }},
      {"output-intact", "was lost",
       [](Tale& t, bool bad) {
         t.ask()
             .call(key1, half())
             .call(key2, {.status = 200, .output = "one two", .completed = bad})
             .get({.status = 200, .output = "one", .completed = bad});
       }},
      {"started-stream", "sent again",
       [](Tale& t, bool bad) {
         t.ask().call(key1, bad ? stream_error() : refused(), quota()).call(key2, whole()).get(whole());
       }},
      {"started-stream", "differs",
       [](Tale& t, bool bad) {
         t.ask().call(key1, whole()).get({.status = 200, .body = bad ? "one  two." : "one two."});
       }},
      {"started-stream", "differs",
       [](Tale& t, bool bad) {
         t.ask()
             .add(UpstreamCalled{CallId{1}, q(), key1})
             .wait(bad ? 0min : 10min)
             .add(UpstreamAnswered{CallId{1}, 200})
             .add(UpstreamEnded{CallId{1}, half()})
             .get({.status = 502, .body = "no answer"});
       }},
      {"no-ambiguous-retry", "had not refused",
       [](Tale& t, bool bad) {
         t.ask().call(key1, {.status = bad ? 0 : 500}).call(key2, whole()).get(whole());
       }},
      {"bounded-attempts", "11 upstream calls",
       [](Tale& t, bool bad) {
         t.ask();
         for (int call = 0; call < (bad ? 11 : 10); ++call) t.call(key1, refused(), quota());
         t.get(refused());
       }},
      {"bounded-attempts", "had no end",
       [](Tale& t, bool bad) { t.ask().wait(5min).call(key1, half()).wait(bad ? 61s : 59s).get(half()); }},
      {"bounded-attempts", "had no end",
       [](Tale& t, bool bad) {
         t.ask().call(key1, refused(), quota()).wait(bad ? 65s : 5s).get({.ending = Ending::timed_out});
         t.wait(35s).call(key2, whole());
       }},
      {"structured-errors-only", "sent again",
       [](Tale& t, bool bad) {
         t.ask()
             .call(key1, whole(), bad ? std::nullopt : std::optional(quota()), true)
             .call(key2, whole())
             .get(whole());
       }},
      {"structured-errors-only", "got an error",
       [](Tale& t, bool bad) { t.ask().call(key1, whole(), {}, true).get(bad ? stream_error() : whole()); }},
      {"structured-errors-only", "was refused key 1",
       [](Tale& t, bool bad) {
         t.ask().call(key1, whole(), {}, true).get(whole()).add(KeyFails{key2}).add_if(!bad, KeyFails{key1});
         t.ask(next()).call(key2, refused(), quota()).get(refused());
       }},
  };
}

std::vector<Case> key_cases() {
  constexpr std::string_view feedback = "quota-feedback";
  constexpr std::string_view reused = "after its quota error";
  static constexpr auto spend = [](Tale& t) -> Tale& {
    return t.ask().call(key1, stream_error(), quota()).get(stream_error());
  };
  static constexpr auto use = [](Tale& t, KeyNumber key) { t.ask(next()).call(key, whole()).get(whole()); };
  return {
      {feedback, reused, [](Tale& t, bool bad) { use(spend(t), bad ? key1 : key2); }},
      {feedback, reused, [](Tale& t, bool bad) { use(spend(t).wait(bad ? 298s : 300s), key1); }},
      {feedback, reused, [](Tale& t, bool bad) { use(spend(t).add_if(!bad, KeyFails{key2}), key1); }},
      {feedback, reused,
       [](Tale& t, bool bad) {
         use(spend(t)
                 .add_if(!bad, Disruption{DisruptionKind::store_error})
                 .add(Disruption{})
                 .add(Restarted{}),
             key1);
       }},
      {feedback, reused,
       [](Tale& t, bool bad) {
         t.ask().call(key1, stream_error(), quota()).add_if(!bad, ClientAsked{next()}).get(stream_error());
         t.add_if(bad, ClientAsked{next()})
             .add(UpstreamCalled{CallId{9}, next(), key1})
             .add(ClientEnded{next()});
       }},
      {"key-cooldown", "inside the wait",
       [](Tale& t, bool bad) {
         use(t.add(KeyFails{key2})
                 .ask()
                 .call(key1, refused(), quota(5h))
                 .get(refused())
                 .wait(bad ? 59min : 60min),
             key1);
       }},
      {"key-cooldown", "turned away",
       [](Tale& t, bool bad) {
         t.add(KeyFails{key2}).ask().call(key1, refused(), quota(60s)).get(refused());
         t.wait(bad ? 63s : 59s).ask(next()).get(refused());
       }},
      {"key-cooldown", "turned away",
       [](Tale& t, bool bad) { t.add(KeyFails{key1}).add_if(!bad, KeyFails{key2}).ask().get(refused()); }},
      {"consumer-role", "another consumer's path",
       [](Tale& t, bool bad) { t.ask(q(), bad).call(key1, whole()).get(whole()); }},
      {"private-key-owner", "reply to",
       [](Tale& t, bool bad) { t.ask().get(whole(), bad ? "X-Key: sk-two" : "X-Key: spare"); }},
      {"private-key-owner", "log holds",
       [](Tale& t, bool bad) { t.ask().add(Residue{"log", bad ? "used sk-one" : "used sk-***"}); }},
      {"content-free-state", "the prompt",
       [](Tale& t, bool bad) { t.ask().add(Residue{"log", bad ? "[request:q]" : "request q"}); }},
      {"content-free-state", "upstream error",
       [](Tale& t, bool bad) { t.add(Residue{"log", bad ? "[error-text]" : "insufficient_quota"}); }},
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

std::vector<Case> flow_cases() {
  return {
      {"incremental-delivery", "held back",
       [](Tale& t, bool bad) {
         t.ask()
             .pause()
             .add(ClientGotOutput{q(), bad ? 2U : 3U})
             .wait(1min)
             .add(ClientGotOutput{q(), 7})
             .get(whole());
       }},
      {"incremental-delivery", "held back",
       [](Tale& t, bool bad) {
         t.add(ClientAsked{.request = q(), .streams = bad})
             .add(UpstreamCalled{CallId{1}, q(), key1})
             .add(UpstreamPauses{CallId{1}, 3, 2s})
             .wait(2s)
             .add(ClientEnded{q(), whole()});
       }},
      {"cancel-upstream", "stayed open",
       [](Tale& t, bool bad) { t.ask().pause().get(half(Ending::left)).wait(bad ? 7s : 5s).hang_up(); }},
      {"cancel-upstream", "called again",
       [](Tale& t, bool bad) {
         t.ask()
             .call(key1, refused(), quota())
             .get({.ending = Ending::left})
             .wait(bad ? 2s : 0s)
             .call(key2, whole());
       }},
      {"cancel-upstream", "called again",
       [](Tale& t, bool bad) {
         t.ask().pause().get(half(bad ? Ending::left : Ending::cut)).hang_up().call(key2, whole());
       }},
      {"output-intact", "was lost",
       [](Tale& t, bool bad) { t.ask().call(key1, whole()).get(half(bad ? Ending::cut : Ending::left)); }},
      {"output-intact", "was lost",
       [](Tale& t, bool bad) {
         t.ask()
             .call(key1, {.status = 200, .output = "one two", .ending = bad ? Ending::tidy : Ending::cut})
             .get(half());
       }},
      // A relay may give up at a malformed frame, if it says so and has passed on what came before.
      {"output-intact", "was lost",
       [](Tale& t, bool bad) {
         t.ask()
             .call(key1, {.status = 200, .output = "one two", .sound_output_size = 3, .completed = true})
             .get(half(bad ? Ending::tidy : Ending::cut));
       }},
      {"output-intact", "was lost",
       [](Tale& t, bool bad) {
         t.ask()
             .call(
                 key1,
                 {.status = 200, .output = "one two", .sound_output_size = bad ? 4U : 3U, .completed = true})
             .get(half());
       }},
      {"no-invented-success", "finish_reason",
       [](Tale& t, bool bad) {
         const Transcript stopped{
             .status = 200, .finish_reason = "length", .error = std::string(incomplete_error)};
         t.ask().call(key1, bad ? half() : stopped).get(stopped);
       }},
      {"quota-feedback", "after its quota error",
       [](Tale& t, bool bad) {
         t.ask()
             .call(key1, stream_error(), quota())
             .get({.error = bad ? stream_error().error : std::nullopt, .ending = Ending::left});
         t.ask(next()).call(key1, whole()).get(whole());
       }},
      {"key-cooldown", "inside the wait",
       [](Tale& t, bool bad) {
         t.ask()
             .call(key1, refused(),
                   UpstreamRefused{.limit = bad ? Limit::unauthorized : Limit::rate_limit, .wait = 1min})
             .call(key2, whole())
             .get(whole());
         t.ask(next()).add(UpstreamCalled{CallId{9}, next(), key1, "another model"}).get(whole());
       }},
      {"key-cooldown", "turned away",
       [](Tale& t, bool bad) { t.add(UpstreamDown{1s}).wait(bad ? 2s : 0s).ask().get({.status = 502}); }},
  };
}

std::vector<Case> exact_worker_cases() {
  return {
      {"exact-proof", "never read back",
       [](Tale& t, bool bad) { t.failed().add(ContextRead{bad ? "another" : "1"}).start(); }},
      {"exact-proof", "more than an input",
       [](Tale& t, bool bad) {
         t.failed()
             .add_if(bad, RunObscured{RunId{1}})
             .add(ContextRead{"1"})
             .add_if(!bad, RunObscured{RunId{1}})
             .start();
       }},
      {"exact-proof", "no two readbacks",
       [](Tale& t, bool bad) {
         t.failed().add_if(bad, ObstacleChanged{Obstacle::restless_readback}).add(ContextRead{"1"}).start();
       }},
      {"exact-proof", "nobody had watched",
       [](Tale& t, bool bad) {
         t.write(q())
             .start()
             .add_if(bad, Disruption{})
             .end(RunEnd::quota)
             .add(Disruption{})
             .add(ContextRead{"1"})
             .start();
       }},
      {"exact-queue", "written first",
       [](Tale& t, bool bad) {
         t.write({"busy"})
             .start(Executor::codex, {.request = {"busy"}})
             .write(q())
             .write(next())
             .end(RunEnd::answered);
         t.start(Executor::codex, {.request = bad ? next() : q()})
             .end(RunEnd::answered)
             .start(Executor::codex, {.request = bad ? q() : next()});
       }},
      {"exact-queue", "not interrupted",
       [](Tale& t, bool bad) {
         t.write(q())
             .start()
             .wait(5s)
             .stop()
             .add_if(!bad, OperationDelayed{1min})
             .wait(11s)
             .end(RunEnd::answered);
       }},
      {"exact-queue", "as the policy says",
       [](Tale& t, bool bad) { t.policy({}).write(q()).capacity(!bad).start(); }},
      {"exact-replies", "the text in the answer",
       [](Tale& t, bool bad) {
         t.write(q())
             .start()
             .add(RunEnded{RunId{1}, RunEnd::answered, "One two"})
             .reply("(1/2)\nOne ")
             .reply(bad ? "(2/2)\n" : "(2/2)\ntwo");
       }},
      {"exact-replies", "the attempt in a notice",
       [](Tale& t, bool bad) {
         t.write(q()).reply("Attempt 1 failed").reply(bad ? "Attempt 1 failed" : "Attempt 2 failed");
       }},
      {"exact-hold", "nothing gave cause",
       [](Tale& t, bool bad) {
         t.failed().stop().add(RequestRead{.request = q(), .hold = bad ? "later_input" : "stopped"});
       }},
      {"fresh-capacity", "before its wait",
       [](Tale& t, bool bad) { t.failed().add(ClockSet{bad ? 5s : 55s}).wait(10s).capacity().start(); }},
      {"original-source-fence", "had been stopped",
       [](Tale& t, bool bad) {
         t.failed()
             .policy({.owner_allowed = bad})
             .wait(1s)
             .stop()
             .wait(1s)
             .policy({})
             .wait(1s)
             .look()
             .start();
       }},
      {"no-unknown-effect-replay", "wrote output",
       [](Tale& t, bool bad) {
         t.write(q())
             .start()
             .add(RunHadEffect{RunId{1}})
             .wait(bad ? 2s : 0s)
             .add(Disruption{})
             .end(RunEnd::interrupted)
             .add(RunObscured{RunId{1}, false})
             .start();
       }},
  };
}

std::vector<Case> exact_relay_cases() {
  return {
      {"exact-answers", "without a refusal",
       [](Tale& t, bool bad) {
         t.ask()
             .call(key1, {.status = bad ? 500 : 429}, bad ? std::nullopt : std::optional(quota()))
             .call(key2, whole())
             .get(whole());
       }},
      {"exact-answers", "one key twice",
       [](Tale& t, bool bad) {
         t.ask().call(key1, refused(), quota()).call(bad ? key1 : key2, whole()).get(whole());
       }},
      {"exact-answers", "forbids a retry",
       [](Tale& t, bool bad) {
         t.ask().call(key1, {}).get({.status = 502}, bad ? "" : "X-Should-Retry: false");
       }},
      {"exact-answers", "status and body",
       [](Tale& t, bool bad) {
         t.ask().call(key1, {.status = 400, .body = "a"}).get({.status = 400, .body = bad ? "b" : "a"});
       }},
      {"exact-answers", "wrong cause",
       [](Tale& t, bool bad) {
         t.ask()
             .call(key1, refused(), quota())
             .call(key2, refused(), UpstreamRefused{.limit = bad ? Limit::rate_limit : Limit::quota})
             .get(refused(), "Retry-After: 1");
       }},
      {"exact-rests", "no cause to rest",
       [](Tale& t, bool bad) {
         t.ask()
             .call(key1, refused(), quota())
             .call(key2, whole())
             .get(whole())
             .wait(bad ? 305s : 295s)
             .ask(next())
             .call(key2, whole())
             .get(whole());
       }},
      {"exact-rests", "inside its rest",
       [](Tale& t, bool bad) {
         t.ask()
             .call(key1, refused(), UpstreamRefused{.limit = Limit::forbidden})
             .call(key2, whole())
             .get(whole())
             .wait(bad ? 25s : 35s)
             .ask(next())
             .call(key1, whole())
             .get(whole());
       }},
  };
}

std::vector<Case> all_cases() {
  std::vector<Case> all;
  for (const auto& group :
       {fence_cases(), rerun_cases(), reply_cases(), recovery_cases(), answer_cases(), key_cases(),
        repair_cases(), chat_cases(), flow_cases(), exact_worker_cases(), exact_relay_cases()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return all;
}

class RuleCase : public testing::TestWithParam<Case> {};

TEST_P(RuleCase, IsBrokenByItsHistoryAndNotByTheNearMiss) {
  const auto rule = std::ranges::find(all_rules(), GetParam().rule, &Rule::name);
  ASSERT_NE(rule, all_rules().end());
  Tale breaking;
  GetParam().tell(breaking, true);
  const Breaches breaches = rule->check(breaking.history);
  ASSERT_EQ(breaches.size(), 1);
  EXPECT_THAT(breaches[0].message, testing::HasSubstr(std::string(GetParam().says)));
  EXPECT_FALSE(breaches[0].evidence.empty());

  Tale near_miss;
  GetParam().tell(near_miss, false);
  for (const Breach& breach : rule->check(near_miss.history)) ADD_FAILURE() << breach.message;
}

INSTANTIATE_TEST_SUITE_P(Rules, RuleCase, testing::ValuesIn(all_cases()), [](const auto& instance) {
  std::string name = std::string(instance.param.rule) + "_" + std::to_string(instance.index);
  std::ranges::replace(name, '-', '_');
  return name;
});

TEST(Rules, EachHasACase) {
  const std::vector<Case> cases = all_cases();
  for (const Rule& rule : all_rules()) {
    EXPECT_GT(std::ranges::count(cases, rule.name, &Case::rule), 0) << rule.name;
  }
}

}  // namespace
}  // namespace quotasim::rules
