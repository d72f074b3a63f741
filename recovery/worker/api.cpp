#include "recovery/worker/api.hpp"

#include "recovery/io/json.hpp"
#include "recovery/worker/intake.hpp"
#include "recovery/worker/metadata.hpp"

namespace recovery::worker {
namespace {

namespace http = io::http;
namespace json = io::json;
namespace lark = clients::lark;

http::Response answer(int status, const json::Object& body) {
  return http::json_response(status, json::serialize(body));
}

http::Response refuse(int status, std::string_view message) {
  return answer(status, {{"error", json::Object{{"message", message}}}});
}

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

io::Task<> Api::handle(http::Exchange& exchange) {
  Response response;
  try {
    response = co_await route(exchange.request());
  } catch (const io::InputError& error) {
    response = refuse(400, error.what());
  } catch (const store::StoreError& error) {
    context_.host.log.write(std::string("the store failed: ") + error.what());
    response = refuse(503, "The store failed. Send the same again.");
  }
  co_await exchange.respond(std::move(response));
}

io::Task<http::Response> Api::route(const http::Request& request) {
  const auto is = [&](std::string_view method, std::string_view path) {
    return request.method == method && request.path() == path;
  };
  if (request.path() == "/health") co_return answer(200, {{"status", "ok"}});
  if (is("POST", "/lark/events")) co_return co_await take_lark_event(request.body);
  if (!config_.app_token.matches(request.bearer_token())) {
    co_return refuse(401, "This needs the App's token.");
  }
  if (is("POST", "/app/messages")) co_return co_await post_message(request.body);
  if (is("PUT", "/app/policy")) co_return co_await put_policy(request.body);
  if (is("GET", "/app/policy")) co_return http::json_response(200, to_json(*context_.store.policy()));
  if (is("GET", "/app/idle")) co_return answer(200, {{"idle", scheduler_.idle()}});
  const std::vector<std::string> path = io::path_segments(request.target);
  if (request.method == "GET" && path.size() == 3 && path[0] == "app" && path[1] == "requests") {
    co_return get_request(RequestId(path[2]));
  }
  co_return refuse(404, "The worker does not serve this method and path.");
}

io::Task<http::Response> Api::take_lark_event(std::string_view body) {
  const lark::Event event = lark::decode_event(body, config_.lark.verification_token);
  if (std::holds_alternative<lark::Unverified>(event)) {
    co_return refuse(401, "This needs the verification token.");
  }
  if (const auto* challenge = std::get_if<lark::Challenge>(&event)) {
    co_return http::json_response(200, challenge->answer);
  }
  if (const auto* recall = std::get_if<lark::Recall>(&event)) {
    co_await accept_recall(context_, RequestId(recall->message.text()));
  }
  if (const auto* message = std::get_if<lark::Message>(&event); message != nullptr && message->from_user) {
    co_await accept(context_, from_lark(*message));
  }
  co_return http::json_response(200, "{}");
}

io::Task<http::Response> Api::post_message(std::string_view body) {
  const io::Field fields = io::Field::parse(body, "the message");
  fields.allow_keys({"id", "chat", "sender", "text"});
  std::string id = context_.host.random.uuid();
  fields.read("id", id);
  const ChatId chat(fields["chat"].nonempty_text());
  // Lark's clock may be ahead of ours, but this was written after all that the chat already holds.
  const io::WallTime written_at =
      std::max(context_.wall(), context_.store.last_written_in(chat).value_or(io::WallTime()));
  const Message message{.id = RequestId("app_" + id),
                        .channel = Channel::app,
                        .chat = chat,
                        .sender = UserId(fields["sender"].nonempty_text()),
                        .kind = kind_of_text(fields["text"].nonempty_text()),
                        .text = fields["text"].text(),
                        .written_at = written_at};
  const Acceptance acceptance = co_await accept(context_, message);
  if (acceptance == Acceptance::not_an_owner) co_return refuse(403, "The sender is not an owner.");
  const Message stored = context_.store.load(message.id).message();
  if (stored.text != message.text || stored.chat != message.chat) {
    co_return refuse(409, "Another message has this id.");
  }
  co_return answer(202, {{"id", message.id.text()}});
}

io::Task<http::Response> Api::put_policy(std::string_view body) {
  const bool replaced = co_await accept_policy(context_, read_policy(io::Field::parse(body, "the policy")));
  if (!replaced) co_return refuse(409, "The policy has changed since that revision.");
  co_return http::json_response(200, to_json(*context_.store.policy()));
}

http::Response Api::get_request(const RequestId& id) const {
  Store& store = context_.store;
  const auto request = store.request(id);
  if (!request || request->message.kind == MessageKind::repair) return refuse(404, "No such request.");
  json::Object fields = describe_progress(store, *request);
  fields.insert({{"id", id.text()},
                 {"chat", request->message.chat.text()},
                 {"replies", describe_all(store.replies(id))},
                 {"metadata", describe_metadata(store, id)}});
  return answer(200, fields);
}

}  // namespace recovery::worker
