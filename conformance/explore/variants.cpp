#include "conformance/explore/variants.hpp"

#include <map>

namespace quotasim::explore {
namespace {

using history::Event;
using history::History;
using scenario::Kind;

/// A readback is made twice on purpose, so only a third in a row is a mere poll.
constexpr int visits_in_one_lull = 2;
constexpr std::size_t whole_body_limit = 8192;
constexpr std::size_t bytes_at_each_end = 512;
constexpr std::size_t samples_between = 256;

bool is_news(const Event& event) {
  return event.is_one_of<history::StepFired, history::RunStarted, history::RunEnded, history::ReplyPosted,
                         history::UpstreamCalled>();
}

/// A story that an earlier sweep saved may have the plain one.
std::string unused_name(const Draft& story) {
  std::string name = "added-by-sweep";
  const auto has_name = [&](const Step& step) {
    return step.contains("name") && io::json::View(step.at("name")).text() == name;
  };
  for (int number = 2; std::ranges::any_of(story.steps, has_name); ++number) {
    name = "added-by-sweep-" + std::to_string(number);
  }
  return name;
}

std::vector<Step> faults_at(const runner::Passage& passage, const History& history, const Draft& story,
                            const runner::Traits& traits) {
  std::vector<Step> faults{{{"do", "crash"}}, {{"do", "fail"}}};
  if (story.kind == Kind::relay) {
    faults.push_back({{"do", "request"}, {"name", unused_name(story)}});
    faults.push_back({{"do", "exhaust"}, {"what", "keys"}, {"by", "error_event"}});
    return faults;
  }
  faults.push_back({{"do", "stop"}});
  faults.push_back({{"do", "send"}, {"name", unused_name(story)}});
  const bool uses_pool = !history.all<history::UpstreamCalled>().empty();
  faults.push_back({{"do", "exhaust"}, {"what", uses_pool ? "keys" : "subscription"}});
  if (traits.has_app) faults.push_back({{"do", "policy"}, {"fallback", "pinned"}});
  std::string last_message;
  for (const auto& written : history.all<history::MessageWritten>()) {
    if (written.before(passage.after) && written->channel == history::Channel::lark && !written->is_stop) {
      last_message = written->message.name;
    }
  }
  for (const char* verb : {"edit", "recall", "redeliver"}) {
    if (!last_message.empty()) faults.push_back({{"do", verb}, {"message", last_message}});
  }
  return faults;
}

void add_point_faults(std::vector<Step>& steps, const runner::Trial& trial, const Draft& story,
                      const runner::Traits& traits) {
  using Key = std::tuple<history::Party, fixtures::Side, std::string>;
  std::map<Key, int> occurrences;
  std::map<Key, int> in_this_lull;
  history::Index seen = 0;
  for (const runner::Passage& passage : trial.trail) {
    scenario::Point point = passage.point;
    const auto since = trial.history.events().subspan(seen, passage.after - seen);
    seen = passage.after;
    if (std::ranges::any_of(since, is_news) || point.operation == "reserve") in_this_lull.clear();
    const Key key(point.party, point.side, point.operation);
    point.occurrence = ++occurrences[key];
    if (++in_this_lull[key] > visits_in_one_lull || point.operation.empty()) continue;
    for (Step& step : faults_at(passage, trial.history, story, traits)) {
      step["at"] = encode(point);
      steps.push_back(std::move(step));
    }
  }
}

std::vector<std::size_t> offsets_in(std::size_t size) {
  std::vector<std::size_t> offsets;
  for (std::size_t offset = 0; offset < size;) {
    offsets.push_back(offset);
    const bool is_sampled =
        size > whole_body_limit && offset >= bytes_at_each_end && offset < size - bytes_at_each_end;
    offset = is_sampled ? std::min(offset + (size / samples_between), size - bytes_at_each_end) : offset + 1;
  }
  return offsets;
}

/// A healthy answer is the same in every story, so it is swept only in a story that has no other kind.
void add_body_breaks(std::vector<Step>& steps, const History& history) {
  auto ends = history.all<history::UpstreamEnded>();
  const auto is_healthy = [&](const auto& end) {
    return end->sent.completed && !end->sent.sound_output_size &&
           !history.first(&history::UpstreamAnswered::call, end->call)->quotes_an_error;
  };
  if (!std::ranges::all_of(ends, is_healthy)) std::erase_if(ends, is_healthy);
  std::set<std::size_t> sizes;
  for (const auto& end : ends) {
    if (!sizes.insert(end->sent.body.size()).second) continue;
    for (const std::size_t offset : offsets_in(end->sent.body.size())) {
      for (const char* how : {"split", "cut"}) {
        steps.push_back({{"do", "break_body"},
                         {"how", how},
                         {"after_bytes", offset},
                         {"call", static_cast<int>(end->call)}});
      }
    }
  }
}

}  // namespace

std::vector<Step> faults_to_sweep(const runner::Trial& trial, const Draft& story,
                                  const runner::Traits& traits) {
  std::vector<Step> steps;
  add_point_faults(steps, trial, story, traits);
  // A worker is not what reads upstream's bytes.
  if (story.kind == Kind::relay) add_body_breaks(steps, trial.history);
  return steps;
}

}  // namespace quotasim::explore
