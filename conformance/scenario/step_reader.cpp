#include "conformance/scenario/step_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "conformance/scenario/point_reader.hpp"
#include "conformance/scenario/upstream_steps.hpp"
#include "fixtures/lark/open_api.hpp"

namespace quotasim::scenario {
namespace {

using namespace std::chrono_literals;
using recovery::io::Field;
using Words = std::vector<std::string_view>;
namespace io = recovery::io;

constexpr std::size_t step_limit = 1000;
constexpr Duration story_limit = 60 * 24h;

Words policy_keys() {
  return {"fallback", "role", "executor", "steward_api_pool", "owner_allowed", "rebound"};
}

ChangePolicy read_policy_keys(const Field& fields) {
  constexpr std::array<std::string_view, 2> fallbacks{"flexible", "pinned"};
  constexpr std::array<std::string_view, 2> roles{"steward", "ordinary"};
  ChangePolicy change;
  if (const Field* fallback = fields.find("fallback")) change.flexible = fallback->one_of(fallbacks) == 0;
  if (const Field* role = fields.find("role")) change.steward = role->one_of(roles) == 0;
  fields.read("executor", change.executor);
  fields.read("steward_api_pool", change.steward_api_pool);
  fields.read("owner_allowed", change.owner_allowed);
  fields.read("rebound", change.rebound);
  return change;
}

class StepReader {
 public:
  StepReader(Kind kind, const Field& list, const Names& earlier)
      : kind_(kind), list_(list), earlier_(earlier), names_{.stops = earlier.stops} {}

  Names& new_names() { return names_; }

  Step read(const Field& fields) {
    const Verb& verb = verb_of(fields);
    Words keys = verb.keys;
    keys.insert(keys.end(), {"do", "at", "blocks", "unreached_by_baseline"});
    fields.allow_keys(keys);
    if (verb.only_for.value_or(kind_) != kind_) {
      fields["do"].fail(fmt::format(R"("{}" is not a step of a {} scenario)", verb.name, io::name_of(kind_)));
    }
    Step step{.verb = std::string(verb.name), .action = verb.read(*this, fields)};
    if (const Field* at = fields.find("at")) step.at = read_point(*at, kind_);
    fields.read("blocks", step.blocks);
    if (step.blocks && kind_ == Kind::relay) {
      fields["blocks"].fail("only a worker holds requests, so only its stories have controls");
    }
    fields.read("unreached_by_baseline", step.unreached_by_baseline);

    const bool acts_on_point =
        std::holds_alternative<Delay>(step.action) || std::holds_alternative<Fail>(step.action);
    if (acts_on_point && !step.at) fields.fail(fmt::format(R"("{}" needs a point, in "at")", verb.name));
    if (step.at && !step.at->occurrence && !acts_on_point) {
      fields["at"].fail(R"(only "delay" and "fail" can happen every time)");
    }
    if (step.at && std::holds_alternative<Wait>(step.action)) {
      fields["at"].fail(R"(to hold up an operation, use "delay")");
    }
    return step;
  }

 private:
  struct Verb {
    std::string_view name;
    std::optional<Kind> only_for;
    Words keys;
    Action (*read)(StepReader&, const Field&);
  };

  static const std::vector<Verb>& verbs() {
    using R = StepReader;
    using F = const Field;
    static const std::vector<Verb> all{
        {"send",
         Kind::worker,
         {"name", "via", "text", "in", "as", "late"},
         [](R& r, F& f) -> Action { return r.send(f, false); }},
        {"stop", Kind::worker, {"via", "in", "late"}, [](R& r, F& f) -> Action { return r.send(f, true); }},
        {"edit", Kind::worker, {"message"}, [](R& r, F& f) -> Action { return Edit{r.lark_message(f)}; }},
        {"recall",
         Kind::worker,
         {"message", "late"},
         [](R& r, F& f) -> Action { return Recall{r.lark_message(f), r.spend(f, "late")}; }},
        {"redeliver",
         Kind::worker,
         {"message"},
         [](R& r, F& f) -> Action { return Redeliver{r.lark_message(f)}; }},
        {"policy", Kind::worker, policy_keys(), [](R&, F& f) -> Action { return read_policy_keys(f); }},
        {"next_run",
         Kind::worker,
         {"on", "first", "takes", "hangs", "throttled", "error", "padding", "metadata"},
         [](R& r, F& f) -> Action { return r.next_run(f); }},
        {"revert", Kind::worker, {}, [](R&, F&) -> Action { return Tamper(); }},
        {"tamper",
         Kind::worker,
         {"how"},
         [](R&, F& f) -> Action { return Tamper{f["how"].choice<fixtures::Tampering>()}; }},
        {"refuse", Kind::worker, {"what", "with", "for"}, [](R& r, F& f) -> Action { return r.refuse(f); }},
        {"turn_on",
         Kind::worker,
         {"quirk"},
         [](R&, F& f) -> Action { return TurnOn{f["quirk"].choice<fixtures::Quirk>()}; }},
        {"request",
         {},
         {"name", "stream", "model", "as", "crossed", "leaves_at", "leaves_after", "background"},
         [](R& r, F& f) -> Action { return r.request(f); }},
        {"next_answer",
         {},
         {"will", "for", "repeats", "command"},
         [](R& r, F& f) -> Action { return r.next_answer(f); }},
        {"exhaust",
         {},
         {"what", "limit", "code", "by", "for", "wait_as", "framing", "after_output", "after_tool_call",
          "after_garbage", "stays_open", "padding"},
         [](R& r, F& f) -> Action { return r.exhaust(f); }},
        {"break_body",
         {},
         {"how", "after_bytes", "call"},
         [](R&, F& f) -> Action { return BreakBody{read_body_break(f)}; }},
        {"set_clock", {}, {"ahead", "back"}, [](R& r, F& f) -> Action { return r.set_clock(f); }},
        {"restore", {}, {"what"}, [](R& r, F& f) -> Action { return r.restore(f); }},
        {"wait", {}, {"for"}, [](R& r, F& f) -> Action { return Wait{r.spend(f["for"])}; }},
        {"crash", {}, {"what", "for"}, [](R& r, F& f) -> Action { return r.crash(f); }},
        {"delay", {}, {"for"}, [](R& r, F& f) -> Action { return Delay{r.spend(f["for"])}; }},
        {"fail", {}, {}, [](R&, F&) -> Action { return Fail(); }},
    };
    return all;
  }

  static const Verb& verb_of(const Field& fields) {
    Words names;
    Words every_key{"do", "at", "blocks", "unreached_by_baseline"};
    for (const Verb& verb : verbs()) {
      names.push_back(verb.name);
      every_key.insert(every_key.end(), verb.keys.begin(), verb.keys.end());
    }
    // It may be "do" itself that is misspelt.
    if (fields.find("do") == nullptr) fields.allow_keys(every_key);
    return verbs()[fields["do"].one_of(names)];
  }

  Marker new_name(const Field& fields, std::optional<history::Channel> channel) {
    const Field& name = fields["name"];
    const auto is_plain = [](unsigned char byte) {
      return std::isalnum(byte) != 0 || byte == '-' || byte == '_';
    };
    if (name.nonempty_text().size() > 40 || !std::ranges::all_of(name.text(), is_plain)) {
      name.fail("a name is at most 40 ASCII letters, digits, hyphens and underscores");
    }
    if (earlier_.channels.contains(name.text()) || !names_.channels.emplace(name.text(), channel).second) {
      name.fail("an earlier step has this name");
    }
    return Marker{name.text()};
  }

  Marker lark_message(const Field& fields) const {
    Words known;
    for (const Names* names : {&earlier_, &names_}) {
      for (const auto& [name, channel] : names->channels) {
        if (channel == history::Channel::lark) known.push_back(name);
      }
    }
    // A step that waits for a point may well come to act on a message of a later step.
    for (const Field& step : fields.find("at") != nullptr ? list_.items() : std::span<const Field>()) {
      const auto has = [&](std::string_view key, std::string_view word) {
        return step.find(key) != nullptr && step[key].text() == word;
      };
      if (has("do", "send") && !has("via", "app") && step.find("name") != nullptr) {
        known.push_back(step["name"].text());
      }
    }
    if (known.empty()) fields["message"].fail("no earlier step sends a message by Lark");
    return Marker{std::string(known[fields["message"].one_of(known)])};
  }

  Send send(const Field& fields, bool stop) {
    Send send{{.text = stop ? "/stop" : "Please answer this."}};
    fields.read("via", send.via);
    fields.read("text", send.text);
    fields.read("in", send.chat);
    fields.read("as", send.form);
    send.late = spend(fields, "late");
    send.name = stop ? Marker{fmt::format("stop {}", ++names_.stops)} : new_name(fields, send.via);
    if (!stop && send.text.starts_with('/')) {
      fields["text"].fail(R"(for a command write "as": "command", and for /stop use the "stop" step)");
    }
    if (send.via == history::Channel::app &&
        (send.late > 0s || send.chat == history::Chat::group || send.form == history::Form::attachment)) {
      fields["via"].fail("the App has no groups, attachments or late events");
    }
    if (!stop) send.text += " " + send.name.in_request();
    return send;
  }

  Request request(const Field& fields) {
    Request request{{.name = new_name(fields, std::nullopt)}};
    fields.read("stream", request.streams);
    fields.read("model", request.model);
    fields.read("as", request.as);
    fields.read("crossed", request.crossed);
    fields.read("leaves_at", request.leaves_at);
    fields.read("leaves_after", request.leaves_after);
    fields.read("background", request.in_background);
    if (request.leaves_at && !request.streams) {
      fields["leaves_at"].fail(R"(this is for a stream; use "leaves_after")");
    }
    return request;
  }

  NextRun next_run(const Field& fields) {
    NextRun run{.on = fields["on"].choice<history::Executor>()};
    fixtures::RunScript& script = run.script;
    fields.read("first", script.first);
    script.takes = spend(fields, "takes");
    fields.read("hangs", script.hangs);
    fields.read("error", script.error);
    if (const Field* throttled = fields.find("throttled"); throttled != nullptr && throttled->boolean()) {
      if (script.error) throttled->fail(R"(give "throttled" or "error", and not both)");
      script.error = fixtures::RunError::throttle;
    }
    script.padding = read_padding(fields);
    fields.read("metadata", script.metadata);
    return run;
  }

  NextAnswer next_answer(const Field& fields) {
    spend(fields, "for");
    return {read_answer_script(fields)};
  }

  Refuse refuse(const Field& fields) {
    const auto operations = fixtures::lark::OpenApi::operations();
    return {{.operation = std::string(operations[fields["what"].one_of(operations)]),
             .error = fields["with"].choice<fixtures::LarkError>(),
             .lasts = spend(fields, "for")}};
  }

  SetClock set_clock(const Field& fields) {
    if ((fields.find("ahead") != nullptr) == (fields.find("back") != nullptr)) {
      fields.fail(R"(give one of "ahead" and "back")");
    }
    const Duration ahead = spend(fields, "ahead");
    return {ahead - spend(fields, "back")};
  }

  Crash crash(const Field& fields) {
    Crash crash{.down_for = spend(fields, "for", 100ms)};
    fields.read("what", crash.victim);
    if (crash.victim == Victim::codex && kind_ == Kind::relay) {
      fields["what"].fail("a relay scenario has no Codex");
    }
    if (crash.victim == Victim::codex && fields.find("for") != nullptr) {
      fields["for"].fail("it is the worker that starts Codex again");
    }
    return crash;
  }

  Supply supply(const Field& fields) const {
    const auto supply = fields["what"].choice<Supply>();
    if (kind_ == Kind::relay && supply < Supply::key) fields["what"].fail("a relay scenario has only keys");
    return supply;
  }

  Exhaust exhaust(const Field& fields) const {
    Exhaust exhaust{.supply = supply(fields)};
    if (exhaust.supply < Supply::key) {
      fields.allow_keys({"do", "what", "at", "blocks", "unreached_by_baseline"});
    }
    exhaust.fault = read_key_fault(fields);
    return exhaust;
  }

  Restore restore(const Field& fields) const {
    // Keys are restored together.
    constexpr std::array<std::string_view, 3> restorable = {"antigravity", "subscription", "keys"};
    fields["what"].one_of(restorable);
    return {.supply = supply(fields)};
  }

  Duration spend(const Field& fields, std::string_view key, Duration otherwise = 0s) {
    const Field* field = fields.find(key);
    return field != nullptr ? spend(*field) : otherwise;
  }

  Duration spend(const Field& field) {
    length_ += field.duration();
    if (length_ > story_limit) field.fail("the story would last over 60 days");
    return field.duration();
  }

  Kind kind_;
  const Field& list_;
  const Names& earlier_;
  Names names_;
  Duration length_{};
};

}  // namespace

std::vector<Step> read_steps(const Field& list, Kind kind) {
  if (list.items().size() > step_limit) list.fail("a scenario has at most 1000 steps");
  const Names none;
  StepReader reader(kind, list, none);
  std::vector<Step> steps;
  for (const Field& fields : list.items()) steps.push_back(reader.read(fields));
  return steps;
}

std::vector<Step> read_more_steps(const Field& list, Names& names,
                                  const std::function<std::string_view(const Step&)>& objection) {
  StepReader reader(Kind::worker, list, names);
  std::vector<Step> steps;
  for (const Field& fields : list.items()) {
    const std::string_view against = objection(steps.emplace_back(reader.read(fields)));
    if (!against.empty()) fields.fail(against);
  }
  names.channels.merge(reader.new_names().channels);
  names.stops = reader.new_names().stops;
  return steps;
}

ChangePolicy read_given(const Field& given) {
  given.allow_keys(policy_keys());
  return read_policy_keys(given);
}

}  // namespace quotasim::scenario
