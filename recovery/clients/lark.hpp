#pragma once

#include <map>
#include <variant>
#include <vector>

#include "recovery/io/host.hpp"
#include "recovery/io/http_client.hpp"
#include "recovery/io/json_writer.hpp"
#include "recovery/io/peer_clock.hpp"
#include "recovery/io/secret.hpp"

namespace recovery::clients::lark {

using MessageId = io::Id<struct MessageTag>;
using ChatId = io::Id<struct LarkChatTag>;
using SenderId = io::Id<struct SenderTag>;

struct Config {
  io::Url url;
  SenderId app_id;
  io::Secret app_secret;
  io::Secret verification_token;
  /// With one, only events that are encrypted and signed with it count.
  io::Secret encrypt_key;
};

struct Message {
  MessageId id;
  ChatId chat;
  /// Inside a thread this names the thread's root, whichever message was answered.
  MessageId parent;
  std::string thread;
  /// A user's open id, or an app's id.
  SenderId sender;
  bool from_user = false;
  /// Only events say so.
  bool in_group = false;
  bool plain_text = false;
  /// For any other type of message, its content as JSON.
  std::string text;
  io::WallTime created_at;
  bool deleted = false;
};

struct Recall {
  MessageId message;
};
/// Lark checks the webhook's address, and wants this body back.
struct Challenge {
  std::string answer;
};
struct OtherEvent {};
struct Unverified {
  /// For the log only. Told to the sender, it would show whether a forged text could be decrypted.
  std::string_view cause;
};
/// It is not a JSON object, or is nested too deeply.
struct Malformed {};
using Event = std::variant<Unverified, Malformed, OtherEvent, Challenge, Recall, Message>;

Event decode_event(const io::http::Request& request, const Config& config);

enum class Failure : std::uint8_t {
  unavailable,  ///< Worth another try. A write may have been carried out.
  not_now,      ///< Worth another try, and nothing was done.
  gone,         ///< The message or its chat no longer exists.
  refused,      ///< Lark will never take this content.
};

template <class T>
using Result = std::expected<T, Failure>;

/// The text itself, or numbered parts if it is too long for one message.
std::vector<std::string> split_to_fit(std::string_view text);

class Client {
 public:
  Client(io::Host host, Config config);

  const Config& config() const { return config_; }

  /// By Lark's own clock, and so none until Lark has been reached.
  io::Task<std::optional<io::WallTime>> time();

  /// Lark carries out calls that share a `uuid` at most once in an hour.
  io::Task<Result<MessageId>> reply(MessageId to, std::string text, std::string uuid);
  io::Task<Result<Message>> read(MessageId id);
  /// Oldest first, from the start of the second that holds `since`.
  io::Task<Result<std::vector<Message>>> list(const ChatId& chat, io::WallTime since);
  /// A chat's list leaves out the replies in its threads.
  io::Task<Result<std::vector<Message>>> list_thread(const std::string& thread);

 private:
  /// Lark counts the calls of each apart.
  enum class Operation : std::uint8_t { reply, read, list };

  io::Task<Result<io::json::Document>> call(Operation operation, io::http::Request request);
  Failure heed(Operation operation, std::int64_t code, const io::http::Response& response);
  io::Task<Result<std::vector<Message>>> list_pages(std::string query);
  io::Task<bool> renew_token();
  io::Task<bool> fetch_token();

  io::Clock& clock_;
  Config config_;
  io::http::Client http_;
  io::http::PeerClock lark_clock_{clock_};
  std::string token_;
  io::Instant renew_token_at_ = io::at_once;
  /// The renewal under way, which all callers share. It is held by the one that makes it.
  std::weak_ptr<io::Signal> renewal_;
  std::map<Operation, io::Instant> paused_until_;
  io::Trouble trouble_;
};

}  // namespace recovery::clients::lark
