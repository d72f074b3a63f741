#include "recovery/worker/api.hpp"

#include "recovery/io/json.hpp"
#include "recovery/worker/intake.hpp"
#include "recovery/worker/views.hpp"

namespace recovery::worker {
namespace {

namespace http = io::http;
namespace json = io::json;
namespace lark = clients::lark;

http::Response answer(int status, const json::Fields& body) {
  return http::json_response(status, body.bytes());
}

bool is_lark_event(const http::Request& request) {
  return request.method == "POST" && request.path() == "/lark/events";
}

http::Response refuse(int status, std::string_view message) {
  return answer(status, {{"error", json::Fields{{"message", message}}}});
}

}  // namespace

std::optional<http::Response> Api::screen(const http::Request& head) const {
  if (head.path() == "/health" || is_lark_event(head) || config_.app_token.matches(head.bearer_token())) {
    return std::nullopt;
  }
  return refuse(401, "This needs the App's token.");
}

io::Task<> Api::handle(http::Exchange& exchange) {
  Response response;
  try {
    response = co_await route(exchange.request());
  } catch (const io::InputError& error) {
    response = refuse(400, error.what());
  } catch (const store::StoreError& error) {
    context_.host.log.write(std::string("the store failed: ") + error.what());
    response = refuse(503, std::string("The store failed: ") + error.what() + ". Send the same again.");
  }
  co_await exchange.respond(std::move(response));
}

io::Task<http::Response> Api::route(const http::Request& request) {
  const auto is = [&](std::string_view method, std::string_view path) {
    return request.method == method && request.path() == path;
  };
  if (request.path() == "/health") {
    if (scheduler_.is_winding_down()) co_return answer(503, {{"status", "stopping"}});
    co_return answer(200, {{"status", "ok"}});
  }
  if (is_lark_event(request)) co_return co_await take_lark_event(request);
  if (is("GET", "/app/status")) co_return get_status(request.target);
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

io::Task<http::Response> Api::take_lark_event(const http::Request& request) {
  const lark::Event event = lark::decode_event(request, config_.lark);
  if (std::holds_alternative<lark::Malformed>(event)) {
    co_return refuse(
        400, "An event is a JSON object of at most " + std::to_string(json::depth_limit) + " levels.");
  }
  if (const auto* unverified = std::get_if<lark::Unverified>(&event)) {
    webhook_trouble_.report("an event is refused: " + std::string(unverified->cause));
    co_return refuse(401, "The event could not be verified.");
  }
  webhook_trouble_.clear();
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
  const io::Field fields = io::Field::parse(body, "the policy");
  Policy policy = read_policy(fields);
  if (policy.steward_api_pool && !config_.relay) {
    fields["steward_api_pool"].fail(R"(the API pool needs a "relay" in the worker's configuration)");
  }
  const bool replaced = co_await accept_policy(context_, std::move(policy));
  if (!replaced) co_return refuse(409, "The policy has changed since that revision.");
  co_return http::json_response(200, to_json(*context_.store.policy()));
}

http::Response Api::get_request(const RequestId& id) const {
  Store& store = context_.store;
  const auto request = store.request(id);
  if (!request || request->message.kind == MessageKind::repair) return refuse(404, "No such request.");
  return http::json_response(200, show_request(store, *request));
}

http::Response Api::get_status(std::string_view target) const {
  const auto limit = io::parse_integer(io::Query(target).value_or("limit", "50"));
  if (!limit || *limit < 0) return refuse(400, "The limit is not a whole number.");
  return http::json_response(200, show_status(context_.store, *limit));
}

}  // namespace recovery::worker
