#include "recovery/worker/views.hpp"

#include "recovery/io/json.hpp"
#include "recovery/worker/decisions.hpp"
#include "recovery/worker/metadata.hpp"

namespace recovery::worker {
namespace {

namespace json = io::json;

template <class Enum>
json::Value name_or_null(std::optional<Enum> value) {
  return value ? json::Value(io::name_of(*value)) : json::Value();
}

json::Object describe(const Turn& turn) {
  json::Object fields{{"id", turn.id()}, {"attempt", turn.attempt}, {"state", io::name_of(turn.state)}};
  if (turn.state == TurnState::queued || turn.state == TurnState::cancelled) return fields;
  fields["executor"] = io::name_of(turn.anchor.executor);
  fields["context"] = turn.anchor.context;
  fields["dispatched_at"] = io::to_rfc3339(turn.dispatched_at);
  if (turn.state != TurnState::dispatched) fields["ended_at"] = io::to_rfc3339(turn.ended_at);
  if (turn.failure) fields["failure"] = io::name_of(*turn.failure);
  return fields;
}

json::Object describe(const Reply& reply) {
  return {{"kind", io::name_of(reply.kind)}, {"state", io::name_of(reply.state)}, {"text", reply.text}};
}

template <class Record>
json::Array describe_all(const std::vector<Record>& records) {
  json::Array list;
  for (const Record& record : records) list.emplace_back(describe(record));
  return list;
}

json::Object describe_progress(Store& store, const Request& request) {
  // A stop or recall holds at once, though the queue gets to the request only in its turn.
  const bool is_open = request.state != RequestState::answered && request.state != RequestState::ended;
  const auto hold =
      is_open ? first_of(request.hold, withdrawal(store.load(request.message.id))) : request.hold;
  return {{"state", io::name_of(request.state)},
          {"hold", name_or_null(hold)},
          {"turns", describe_all(store.turns(request.message.id))}};
}

json::Value describe_metadata(Store& store, const RequestId& id) {
  const std::optional<std::string> block = store.metadata(id);
  if (!block) return nullptr;
  const std::optional<Request> repair = store.request(repair_id_for(id));
  return json::Object{{"valid", parses(*block)},
                      {"text", *block},
                      {"repair", repair ? json::Value(describe_progress(store, *repair)) : json::Value()}};
}

}  // namespace

std::string show_request(Store& store, const Request& request) {
  const RequestId& id = request.message.id;
  json::Object fields = describe_progress(store, request);
  fields.insert({{"id", id.text()},
                 {"chat", request.message.chat.text()},
                 {"replies", describe_all(store.replies(id))},
                 {"metadata", describe_metadata(store, id)}});
  return json::serialize(fields);
}

std::string show_status(Store& store, std::int64_t limit) {
  json::Object states;
  json::Object holds;
  for (const std::string_view state : io::names_of<RequestState>()) states[state] = 0;
  for (const Store::Tally& tally : store.tallies()) {
    states[io::name_of(tally.state)].as_int64() += tally.count;
    if (tally.hold) holds.emplace(io::name_of(*tally.hold), 0).first->value().as_int64() += tally.count;
  }
  json::Array held;
  for (const RequestId& id : store.held(limit)) {
    const Request request = store.request(id).value();
    held.emplace_back(json::Object{{"id", id.text()},
                                   {"chat", request.message.chat.text()},
                                   {"written_at", io::to_rfc3339(request.message.written_at)},
                                   {"hold", name_or_null(request.hold)},
                                   {"final", request.state == RequestState::ended}});
  }
  return json::serialize(json::Object{
      {"requests", states}, {"undelivered", store.count_undelivered()}, {"holds", holds}, {"held", held}});
}

}  // namespace recovery::worker
