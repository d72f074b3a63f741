#pragma once

#include "fixtures/history/history.hpp"

/// For tests: the words in which a rule's cases are written.
namespace quotasim::rules::cases {

using namespace std::chrono_literals;
using namespace history;  // NOLINT(google-build-using-namespace): the histories are written in its terms

inline Marker q() { return {"q"}; }
inline Marker next() { return {"next"}; }
inline constexpr KeyNumber key1{1};
inline constexpr KeyNumber key2{2};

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

inline Transcript whole() {
  return {.status = 200, .body = "one two.", .output = "one two", .completed = true};
}
inline Transcript half(Ending ending = Ending::cut) {
  return {.status = 200, .body = "one", .output = "one", .ending = ending};
}
inline Transcript stream_error() { return {.status = 200, .body = "error", .error = "insufficient_quota"}; }
inline Transcript refused() { return {.status = 429, .error = "insufficient_quota"}; }
inline UpstreamRefused quota(std::optional<Duration> wait = {}) { return {.wait = wait}; }

struct Case {
  std::string_view rule;
  /// Part of the breach's message.
  std::string_view says;
  /// Writes the breaking history if `bad`, and otherwise its near miss.
  void (*tell)(Tale& t, bool bad);
};

// rules_test.cpp plays each group.
std::vector<Case> fence_cases();
std::vector<Case> rerun_cases();
std::vector<Case> reply_cases();
std::vector<Case> recovery_cases();
std::vector<Case> repair_cases();
std::vector<Case> chat_cases();

std::vector<Case> answer_cases();
std::vector<Case> key_cases();
std::vector<Case> flow_cases();

std::vector<Case> exact_worker_cases();
std::vector<Case> exact_relay_cases();

}  // namespace quotasim::rules::cases
