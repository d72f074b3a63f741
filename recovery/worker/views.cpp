#include "recovery/worker/views.hpp"

#include <map>
#include <ranges>

#include "recovery/io/json_writer.hpp"
#include "recovery/worker/decisions.hpp"
#include "recovery/worker/metadata.hpp"

namespace recovery::worker {
namespace {

namespace json = io::json;

template <class Enum>
std::optional<std::string_view> name_or_null(std::optional<Enum> value) {
  return value.transform(io::name_of<Enum>);
}

json::Fields describe(const Turn& turn) {
  json::Fields fields{{"id", turn.id()}, {"attempt", turn.attempt}, {"state", io::name_of(turn.state)}};
  if (turn.state == TurnState::queued || turn.state == TurnState::cancelled) return fields;
  fields.add("executor", io::name_of(turn.anchor.executor));
  fields.add("context", turn.anchor.context);
  fields.add("dispatched_at", io::to_rfc3339(turn.dispatched_at));
  if (turn.state != TurnState::dispatched) fields.add("ended_at", io::to_rfc3339(turn.ended_at));
  if (turn.failure) fields.add("failure", io::name_of(*turn.failure));
  return fields;
}

json::Fields describe(const Reply& reply) {
  return {{"kind", io::name_of(reply.kind)}, {"state", io::name_of(reply.state)}, {"text", reply.text}};
}

template <class Record>
json::Items describe_all(const std::vector<Record>& records) {
  json::Items list;
  for (const Record& record : records) list.add(describe(record));
  return list;
}

json::Fields describe_progress(Store& store, const Request& request) {
  // A stop or recall holds at once, though the queue gets to the request only in its turn.
  const bool is_open = request.state != RequestState::answered && request.state != RequestState::ended;
  const auto hold =
      is_open ? first_of(request.hold, withdrawal(store.load(request.message.id))) : request.hold;
  // A repair that waits is kept with the requests that wait for recovery, though it has not failed.
  const bool is_waiting_repair =
      request.message.kind == MessageKind::repair && request.state == RequestState::failed;
  return {{"state", io::name_of(is_waiting_repair ? RequestState::queued : request.state)},
          {"hold", name_or_null(hold)},
          {"turns", describe_all(store.turns(request.message.id))}};
}

json::Text describe_metadata(Store& store, const RequestId& id) {
  const std::optional<std::string> block = store.metadata(id);
  if (!block) return {};
  const std::optional<Request> repair = store.request(repair_id_for(id));
  return json::Fields{{"valid", parses(*block)},
                      {"text", *block},
                      {"repair", repair ? describe_progress(store, *repair) : json::Text()}};
}

}  // namespace

std::string show_request(Store& store, const Request& request) {
  const RequestId& id = request.message.id;
  json::Fields fields = describe_progress(store, request);
  fields.add({{"id", id.text()},
              {"chat", request.message.chat.text()},
              {"replies", describe_all(store.replies(id))},
              {"metadata", describe_metadata(store, id)}});
  return std::move(fields).bytes();
}

std::string show_status(Store& store, std::int64_t limit) {
  std::vector<std::int64_t> in_state(io::names_of<RequestState>().size());
  std::map<Hold, std::int64_t> with_hold;
  for (const Store::Tally& tally : store.tallies()) {
    in_state.at(static_cast<std::size_t>(tally.state)) += tally.count;
    if (tally.hold) with_hold[*tally.hold] += tally.count;
  }
  json::Fields states;
  for (const auto [name, count] : std::views::zip(io::names_of<RequestState>(), in_state)) {
    states.add(name, count);
  }
  json::Fields holds;
  for (const auto& [hold, count] : with_hold) holds.add(io::name_of(hold), count);
  json::Items held;
  for (const RequestId& id : store.held(limit)) {
    const Request request = store.request(id).value();
    held.add(json::Fields{{"id", id.text()},
                          {"chat", request.message.chat.text()},
                          {"written_at", io::to_rfc3339(request.message.written_at)},
                          {"hold", name_or_null(request.hold)},
                          {"final", request.state == RequestState::ended}});
  }
  return json::Fields{
      {"requests", states}, {"undelivered", store.count_undelivered()}, {"holds", holds}, {"held", held}}
      .bytes();
}

}  // namespace recovery::worker
