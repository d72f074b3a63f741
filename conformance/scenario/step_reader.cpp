#include "conformance/scenario/step_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "fixtures/antigravity/fake_antigravity.hpp"
#include "fixtures/capacity_window.hpp"
#include "fixtures/codex/fake_codex.hpp"
#include "fixtures/lark/open_api.hpp"
#include "fixtures/upstream/fake_upstream.hpp"

namespace quotasim::scenario {
namespace {

using namespace std::chrono_literals;
using history::Party;
using recovery::io::Field;
using Words = std::vector<std::string_view>;
namespace io = recovery::io;

constexpr std::size_t step_limit = 1000;
constexpr Duration story_limit = 60 * 24h;

Words policy_keys() { return {"fallback", "role", "executor", "steward_api_pool", "owner_allowed"}; }

ChangePolicy read_policy_keys(const Field& fields) {
  constexpr std::array<std::string_view, 2> fallbacks{"flexible", "pinned"};
  constexpr std::array<std::string_view, 2> roles{"steward", "ordinary"};
  ChangePolicy change;
  if (const Field* fallback = fields.find("fallback")) change.flexible = fallback->one_of(fallbacks) == 0;
  if (const Field* role = fields.find("role")) change.steward = role->one_of(roles) == 0;
  fields.read("executor", change.executor);
  fields.read("steward_api_pool", change.steward_api_pool);
  fields.read("owner_allowed", change.owner_allowed);
  return change;
}

/// The parties that a point can name in a scenario of this kind, and their operations.
std::map<Party, Words> points_of(Kind kind) {
  const auto words = [](std::span<const std::string_view> names) {
    return Words(names.begin(), names.end());
  };
  if (kind == Kind::relay) {
    return {{Party::relay, {"cooldown"}}, {Party::upstream, words(fixtures::FakeUpstream::operations())}};
  }
  return {{Party::worker,
           {"accept", "recall", "policy", "hold", "reserve", "dispatch", "outcome", "reply", "delivery"}},
          {Party::antigravity, words(fixtures::FakeAntigravity::operations())},
          {Party::codex, words(fixtures::FakeCodex::operations())},
          {Party::lark, words(fixtures::lark::OpenApi::operations())},
          {Party::pool, {fixtures::CapacityWindow::operation}},
          {Party::upstream, words(fixtures::FakeUpstream::operations())}};
}

Point read_point(const Field& at, Kind kind) {
  at.allow_keys({"party", "before", "after", "occurrence"});
  const std::map<Party, Words> points = points_of(kind);
  Words parties;
  for (const auto& [party, operations] : points) parties.push_back(io::name_of(party));
  const auto& [party, operations] = *std::next(points.begin(), static_cast<int>(at["party"].one_of(parties)));

  const Field* before = at.find("before");
  if ((before != nullptr) == (at.find("after") != nullptr)) at.fail(R"(give one of "before" and "after")");
  Point point{
      .party = party,
      .side = before != nullptr ? fixtures::Side::before : fixtures::Side::after,
      .operation = std::string(operations[(before != nullptr ? *before : at["after"]).one_of(operations)])};
  if (const Field* occurrence = at.find("occurrence"); occurrence != nullptr && occurrence->is_text()) {
    if (occurrence->text() != "every") occurrence->fail(R"(expected a whole number or "every")");
    point.occurrence.reset();
  } else if (occurrence != nullptr) {
    point.occurrence = static_cast<int>(occurrence->integer(1, 1'000'000));
  }
  return point;
}

class StepReader {
 public:
  explicit StepReader(Kind kind) : kind_(kind) {}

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
         {"name", "via", "text"},
         [](R& r, F& f) -> Action { return r.send(f, false); }},
        {"stop", Kind::worker, {"via"}, [](R& r, F& f) -> Action { return r.send(f, true); }},
        {"edit", Kind::worker, {"message"}, [](R& r, F& f) -> Action { return Edit{r.lark_message(f)}; }},
        {"recall", Kind::worker, {"message"}, [](R& r, F& f) -> Action { return Recall{r.lark_message(f)}; }},
        {"redeliver",
         Kind::worker,
         {"message"},
         [](R& r, F& f) -> Action { return Redeliver{r.lark_message(f)}; }},
        {"policy", Kind::worker, policy_keys(), [](R&, F& f) -> Action { return read_policy_keys(f); }},
        {"next_run",
         Kind::worker,
         {"on", "first", "takes", "throttled"},
         [](R& r, F& f) -> Action { return r.next_run(f); }},
        {"revert", Kind::worker, {}, [](R&, F&) -> Action { return Revert(); }},
        {"turn_on",
         Kind::worker,
         {"quirk"},
         [](R&, F& f) -> Action { return TurnOn{f["quirk"].choice<fixtures::Quirk>()}; }},
        {"request", {}, {"name", "crossed"}, [](R& r, F& f) -> Action { return r.request(f); }},
        {"next_answer",
         {},
         {"will"},
         [](R&, F& f) -> Action { return NextAnswer{f["will"].choice<fixtures::AnswerFault>()}; }},
        {"exhaust",
         {},
         {"what", "limit", "by", "framing", "after_output", "for", "padding"},
         [](R& r, F& f) -> Action { return r.exhaust(f); }},
        {"restore", {}, {"what"}, [](R& r, F& f) -> Action { return r.restore(f); }},
        {"wait", {}, {"for"}, [](R& r, F& f) -> Action { return Wait{r.spend(f["for"])}; }},
        {"crash",
         {},
         {"for"},
         [](R& r, F& f) -> Action { return Crash{f.find("for") != nullptr ? r.spend(f["for"]) : 100ms}; }},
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
    if (!names_.emplace(name.text(), channel).second) name.fail("an earlier step has this name");
    return Marker{name.text()};
  }

  Marker lark_message(const Field& fields) const {
    Words known;
    for (const auto& [name, channel] : names_) {
      if (channel == history::Channel::lark) known.push_back(name);
    }
    if (known.empty()) fields["message"].fail("no earlier step sends a message by Lark");
    return Marker{std::string(known[fields["message"].one_of(known)])};
  }

  Send send(const Field& fields, bool stop) {
    Send send{.text = stop ? "/stop" : "Please answer this."};
    fields.read("via", send.via);
    fields.read("text", send.text);
    send.name = stop ? Marker{fmt::format("stop {}", ++stops_)} : new_name(fields, send.via);
    if (!stop && send.text.starts_with('/')) {
      fields["text"].fail(R"(a request is not a command; there is a "stop" step)");
    }
    if (!stop) send.text += " " + send.name.in_request();
    return send;
  }

  Request request(const Field& fields) {
    Request request{.name = new_name(fields, std::nullopt)};
    fields.read("crossed", request.crossed);
    return request;
  }

  NextRun next_run(const Field& fields) {
    NextRun run{.on = fields["on"].choice<history::Executor>()};
    fields.read("first", run.script.first);
    if (const Field* takes = fields.find("takes")) run.script.takes = spend(*takes);
    fields.read("throttled", run.script.throttled);
    return run;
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
    fixtures::KeyFault& fault = exhaust.fault;
    fields.read("limit", fault.limit);
    fields.read("by", fault.by);
    fields.read("framing", fault.framing);
    fields.read("after_output", fault.after_output);
    fields.read("for", fault.lasts);
    if (const Field* padding = fields.find("padding")) {
      fault.padding = static_cast<std::size_t>(padding->integer(0, 16 << 20));
    }
    for (const std::string_view key : {"framing", "after_output", "padding"}) {
      if (fault.by == fixtures::ErrorShape::status && fields.find(key) != nullptr) {
        fields[key].fail(R"(this is for an error inside a stream; say which in "by")");
      }
    }
    const bool repeats_prompt = fault.by == fixtures::ErrorShape::response_failed ||
                                fault.by == fixtures::ErrorShape::error_then_failed;
    if (fault.padding > 0 && !repeats_prompt) fields["padding"].fail("only response.failed has padding");
    return exhaust;
  }

  Restore restore(const Field& fields) const {
    const Restore restore{.supply = supply(fields)};
    if (restore.supply == Supply::key || restore.supply == Supply::other_keys) {
      fields["what"].fail(R"(keys are restored together: write "keys")");
    }
    return restore;
  }

  Duration spend(const Field& field) {
    length_ += field.duration();
    if (length_ > story_limit) field.fail("the story would last over 60 days");
    return field.duration();
  }

  Kind kind_;
  /// A relay request has no channel.
  std::map<std::string, std::optional<history::Channel>> names_;
  int stops_ = 0;
  Duration length_{};
};

}  // namespace

std::vector<Step> read_steps(const Field& list, Kind kind) {
  if (list.items().size() > step_limit) list.fail("a scenario has at most 1000 steps");
  StepReader reader(kind);
  std::vector<Step> steps;
  for (const Field& fields : list.items()) steps.push_back(reader.read(fields));
  return steps;
}

ChangePolicy read_given(const Field& given) {
  given.allow_keys(policy_keys());
  return read_policy_keys(given);
}

}  // namespace quotasim::scenario
