#include "conformance/serve/sightings.hpp"

#include <map>

#include "recovery/io/json.hpp"
#include "recovery/io/names.hpp"

namespace quotasim::serve {
namespace {

namespace io = recovery::io;
namespace json = io::json;

struct Sighting {
  bool acknowledged = false;
  json::Array runs;
  json::Array replies;
  json::Array calls;
};

}  // namespace

std::string events_as_json(const history::History& history) {
  json::Array events;
  for (const history::Event& event : history.events()) {
    if (std::holds_alternative<history::Bytes>(event.fact)) continue;
    events.emplace_back(json::Object{{"time_us", event.at.count()},
                                     {"party", io::name_of(event.party)},
                                     {"text", history::describe(event)}});
  }
  return json::serialize(events);
}

std::string requests_as_json(const history::History& history) {
  std::map<history::RunId, std::string_view> ends;
  for (const auto& end : history.all<history::RunEnded>()) ends[end->run] = io::name_of(end->end);
  std::map<history::CallId, int> statuses;
  for (const auto& head : history.all<history::UpstreamAnswered>()) statuses[head->call] = head->status;
  const auto found_or_null = [](const auto& values, auto key) {
    return values.contains(key) ? json::Value(values.at(key)) : json::Value();
  };

  std::map<history::Marker, Sighting> seen;
  for (const auto& written : history.all<history::MessageWritten>()) seen[written->message];
  for (const auto& taken : history.all<history::MessageAcknowledged>()) {
    seen[taken->message].acknowledged = true;
  }
  for (const auto& start : history.all<history::RunStarted>()) {
    seen[start->request].runs.emplace_back(
        json::Object{{"executor", io::name_of(start->executor)}, {"end", found_or_null(ends, start->run)}});
  }
  for (const auto& reply : history.all<history::ReplyPosted>()) {
    seen[reply->under.value_or(history::Marker())].replies.emplace_back(reply->text);
  }
  for (const auto& call : history.all<history::UpstreamCalled>()) {
    seen[call->request].calls.emplace_back(
        json::Object{{"key", static_cast<int>(call->key)}, {"status", found_or_null(statuses, call->call)}});
  }

  json::Object requests;
  for (const auto& [marker, sighting] : seen) {
    requests[marker.name] = json::Object{{"acknowledged", sighting.acknowledged},
                                         {"runs", sighting.runs},
                                         {"replies", sighting.replies},
                                         {"calls", sighting.calls}};
  }
  return json::serialize(requests);
}

}  // namespace quotasim::serve
