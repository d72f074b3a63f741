// Cases for the rules that judge a relay.
#include "conformance/rules/rules_fixture.hpp"

namespace quotasim::rules::cases {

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

}  // namespace quotasim::rules::cases
