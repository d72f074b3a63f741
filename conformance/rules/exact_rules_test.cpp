// Cases for the rules that bind only an exact subject, and for fine points of the others.
#include "conformance/rules/rules_fixture.hpp"

namespace quotasim::rules::cases {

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

}  // namespace quotasim::rules::cases
