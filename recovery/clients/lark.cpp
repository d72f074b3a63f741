#include "recovery/clients/lark.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "recovery/clients/lark_seal.hpp"
#include "recovery/io/json.hpp"

namespace recovery::clients::lark {
namespace {

using namespace std::chrono_literals;
namespace http = io::http;
namespace json = io::json;

constexpr io::Duration call_limit = 20s;
constexpr io::Duration token_margin = 180s;
constexpr int page_limit = 200;
/// Its windows are a second and a minute long.
constexpr std::int64_t too_many_calls = 99991400;
constexpr std::string_view messages_path = "/open-apis/im/v1/messages";

bool among(std::int64_t code, std::initializer_list<std::int64_t> codes) {
  return std::ranges::count(codes, code) != 0;
}

bool is_bad_token(std::int64_t code) { return among(code, {99991661, 99991663, 99991664, 99991665}); }

// A missing permission or a mute is not for good: an operator can mend it, and the reply is still owed.
Failure failure_of(std::int64_t code) {
  if (among(code, {230011, 230110, 232009, 99992354})) return Failure::gone;
  if (among(code, {230001, 230022, 230025, 230028})) return Failure::refused;
  if (among(code, {too_many_calls, 230002, 230006, 230013, 230020, 230027, 230035, 230050})) {
    return Failure::not_now;
  }
  return Failure::unavailable;
}

/// The fields that events and reads spell alike.
std::optional<Message> decode_common(json::View message, std::string_view type, std::string_view content) {
  constexpr std::int64_t year_5000 = 95'617'584'000'000;
  const auto millis = io::parse_integer(message["create_time"].text());
  if (!millis || *millis < 0 || *millis > year_5000 || message["message_id"].text().empty()) {
    return std::nullopt;
  }
  const json::Document parsed(content);
  // Content that does not parse, as with half an emoji, is kept whole rather than read as empty.
  const bool plain_text = type == "text" && parsed["text"].is_text();
  return Message{.id = MessageId(message["message_id"].text()),
                 .chat = ChatId(message["chat_id"].text()),
                 .parent = MessageId(message["parent_id"].text()),
                 .thread = std::string(message["thread_id"].text()),
                 .plain_text = plain_text,
                 .text = std::string(plain_text ? parsed["text"].text() : content),
                 .created_at = io::WallTime(std::chrono::milliseconds(*millis)),
                 .deleted = message["deleted"].boolean().value_or(false)};
}

std::optional<Message> decode_item(json::View item) {
  auto message = decode_common(item, item["msg_type"].text(), item["body"]["content"].text());
  if (message) {
    message->sender = SenderId(item["sender"]["id"].text());
    message->from_user = item["sender"]["sender_type"].text() == "user";
  }
  return message;
}

Event decode_received(json::View event) {
  const json::View fields = event["message"];
  auto message = decode_common(fields, fields["message_type"].text(), fields["content"].text());
  if (!message) return OtherEvent();
  message->sender = SenderId(event["sender"]["sender_id"]["open_id"].text());
  message->from_user = event["sender"]["sender_type"].text() == "user";
  message->in_group = fields["chat_type"].text() != "p2p";
  return *message;
}

/// How much of the text's start fits in a message. Lark takes 150 KB, in which the text is escaped twice.
std::size_t fitting_length(std::string_view text) {
  constexpr std::size_t room = 145'000;
  std::size_t length = 0;
  for (std::size_t size = 0; length < text.size() && size < room; ++length) {
    const auto byte = static_cast<unsigned char>(text[length]);
    constexpr std::size_t longest_escape = std::string_view(R"(\\u0001)").size();
    if (byte == '"' || byte == '\\' || byte == '\n') {
      size += 4;
    } else {
      size += byte < ' ' ? longest_escape : 1;
    }
  }
  if (length == text.size()) return length;
  const std::size_t after_line = text.substr(0, length).rfind('\n') + 1;
  if (after_line > length / 2) return after_line;
  const auto is_inside_a_letter = [&] { return (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80U; };
  for (int back = 0; back < 3 && is_inside_a_letter(); ++back) --length;
  return length;
}

std::string path_of(const MessageId& id) {
  return fmt::format("{}/{}", messages_path, io::url_escape(id.text()));
}

Event decode_plain(json::View root, const io::Secret& verification_token) {
  if (root["type"].text() == "url_verification" && verification_token.matches(root["token"].text())) {
    return Challenge{.answer = json::Fields{{"challenge", root["challenge"].text()}}.bytes()};
  }
  if (!verification_token.matches(root["header"]["token"].text())) {
    return Unverified{"its verification token is wrong"};
  }
  const std::string_view type = root["header"]["event_type"].text();
  if (type == "im.message.receive_v1") return decode_received(root["event"]);
  if (type == "im.message.recalled_v1") {
    return Recall{.message = MessageId(root["event"]["message_id"].text())};
  }
  return OtherEvent();
}

}  // namespace

Event decode_event(const http::Request& request, const Config& config) {
  const json::Document outer(request.body);
  if (!outer.is_object()) return Malformed();
  const json::View sealed = outer["encrypt"];
  if (config.encrypt_key.empty()) {
    if (sealed.is_text()) return Unverified{"it is encrypted, and no encrypt key is configured"};
    return decode_plain(outer, config.verification_token);
  }
  if (!sealed.is_text()) return Unverified{"it is not encrypted, though an encrypt key is configured"};
  const json::Document inner(unseal(sealed.text(), config.encrypt_key).value_or(""));
  if (!inner.is_object()) return Unverified{"the encrypt key does not open it"};
  Event event = decode_plain(inner, config.verification_token);
  // Lark does not sign its check of the address.
  if (std::holds_alternative<Challenge>(event) || is_signed_with(request, config.encrypt_key)) return event;
  return Unverified{"its signature is wrong"};
}

std::vector<std::string> split_to_fit(std::string_view text) {
  std::vector<std::string> parts;
  do {
    parts.emplace_back(text.substr(0, fitting_length(text)));
    text.remove_prefix(parts.back().size());
  } while (!text.empty());
  // The numbers also keep equal parts apart, when one is looked for in the chat.
  for (std::size_t place = 0; parts.size() > 1 && place < parts.size(); ++place) {
    parts[place].insert(0, fmt::format("({}/{})\n", place + 1, parts.size()));
  }
  return parts;
}

Client::Client(io::Host host, Config config)
    : clock_(host.clock),
      config_(std::move(config)),
      http_(host.clock, host.network, config_.url, host.log),
      trouble_(host.log) {}

io::Task<bool> Client::renew_token() {
  if (io::Signal* under_way = renewal_.lock().get()) {
    co_await under_way->wait(clock_.now() + call_limit);
    co_return clock_.now() < renew_token_at_;
  }
  const auto ended = std::make_shared<io::Signal>(clock_);
  renewal_ = ended;
  const bool renewed = co_await fetch_token();
  ended->notify();
  co_return renewed;
}

io::Task<bool> Client::fetch_token() {
  const json::Fields credentials{{"app_id", config_.app_id.text()},
                                 {"app_secret", config_.app_secret.reveal()}};
  const io::Instant asked_at = clock_.now();
  const auto response = co_await http_.fetch(
      http::json_request("POST", "/open-apis/auth/v3/tenant_access_token/internal", credentials.bytes()),
      call_limit);
  if (!response) co_return false;
  lark_clock_.hear(*response);
  const json::Document answer(response->body);
  const http::Header header{.name = "Authorization",
                            .value = std::string(answer["tenant_access_token"].text())};
  const std::int64_t code = answer["code"].integer().value_or(-1);
  if (code != 0 || !header.well_formed()) {
    trouble_.report(fmt::format("Lark gives no token: HTTP {}, code {}", response->status, code));
    co_return false;
  }
  token_ = header.value;
  const std::chrono::seconds lifetime(
      std::clamp<std::int64_t>(answer["expire"].integer().value_or(0), 0, 7200));
  renew_token_at_ = asked_at + lifetime - token_margin;
  co_return true;
}

io::Task<Result<json::Document>> Client::call(Operation operation, http::Request request) {
  if (clock_.now() < paused_until_[operation]) co_return std::unexpected(Failure::not_now);
  // Lark refuses a bad token before it does anything, so one more try with a new token is safe.
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (clock_.now() >= renew_token_at_) {
      const bool renewed = co_await renew_token();
      if (!renewed) break;
    }
    request.headers.set("Authorization", "Bearer " + token_);
    const auto response = co_await http_.fetch(request, call_limit);
    if (!response && response.error() == io::Error::refused) break;
    if (!response) co_return std::unexpected(Failure::unavailable);
    json::Document answer(response->body);
    const std::int64_t code = answer["code"].integer().value_or(-1);
    if (code == 0) trouble_.clear();
    if (code == 0) co_return answer;
    if (!is_bad_token(code)) co_return std::unexpected(heed(operation, code, *response));
    renew_token_at_ = io::at_once;
  }
  co_return std::unexpected(Failure::not_now);
}

Failure Client::heed(Operation operation, std::int64_t code, const http::Response& response) {
  trouble_.report(fmt::format("Lark refuses a call: HTTP {}, code {}", response.status, code));
  if (const auto wait = io::parse_integer(response.headers["x-ogw-ratelimit-reset"]);
      wait && code == too_many_calls) {
    paused_until_[operation] = clock_.now() + std::chrono::seconds(std::clamp<std::int64_t>(*wait, 0, 60));
  }
  return failure_of(code);
}

io::Task<std::optional<io::WallTime>> Client::time() {
  if (clock_.now() >= renew_token_at_) co_await renew_token();
  co_return lark_clock_.was_heard() ? std::optional(lark_clock_.wall()) : std::nullopt;
}

io::Task<Result<MessageId>> Client::reply(MessageId to, std::string text, std::string uuid) {
  const std::string content = json::Fields{{"text", text}}.bytes();
  const json::Fields body{{"msg_type", "text"}, {"content", content}, {"uuid", uuid}};
  const auto answer =
      co_await call(Operation::reply, http::json_request("POST", path_of(to) + "/reply", body.bytes()));
  if (!answer) co_return std::unexpected(answer.error());
  MessageId id((*answer)["data"]["message_id"].text());
  if (id.empty()) co_return std::unexpected(Failure::unavailable);
  co_return id;
}

io::Task<Result<Message>> Client::read(MessageId id) {
  const auto answer = co_await call(Operation::read, http::get_request(path_of(id)));
  if (!answer) co_return std::unexpected(answer.error());
  for (const json::View item : (*answer)["data"]["items"].items()) {
    auto message = decode_item(item);
    if (!message || message->id != id) continue;
    if (message->deleted) co_return std::unexpected(Failure::gone);
    co_return std::move(*message);
  }
  co_return std::unexpected(Failure::unavailable);
}

io::Task<Result<std::vector<Message>>> Client::list(const ChatId& chat, io::WallTime since) {
  return list_pages(fmt::format("container_id_type=chat&container_id={}&start_time={}",
                                io::url_escape(chat.text()), io::unix_seconds(since)));
}

io::Task<Result<std::vector<Message>>> Client::list_thread(const std::string& thread) {
  return list_pages("container_id_type=thread&container_id=" + io::url_escape(thread));
}

io::Task<Result<std::vector<Message>>> Client::list_pages(std::string query) {
  const std::string first_page =
      fmt::format("{}?{}&sort_type=ByCreateTimeAsc&page_size=50", messages_path, query);
  std::vector<Message> messages;
  std::string target = first_page;
  for (int page = 0; page < page_limit; ++page) {
    const auto answer = co_await call(Operation::list, http::get_request(target));
    if (!answer) co_return std::unexpected(answer.error());
    for (const json::View item : (*answer)["data"]["items"].items()) {
      auto message = decode_item(item);
      // A list with a gap would prove nothing about what the chat does not hold.
      if (!message) co_return std::unexpected(Failure::unavailable);
      messages.push_back(std::move(*message));
    }
    if ((*answer)["data"]["has_more"].boolean() != true) co_return messages;
    target = first_page + "&page_token=" + io::url_escape((*answer)["data"]["page_token"].text());
  }
  co_return std::unexpected(Failure::unavailable);
}

}  // namespace recovery::clients::lark
