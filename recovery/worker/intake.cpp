#include "recovery/worker/intake.hpp"

#include <algorithm>
#include <cctype>

namespace recovery::worker {
namespace {

/// Takes the next word off the text. Phones and Chinese keyboards put other spaces than ASCII's around words.
std::string_view take_word(std::string_view& text) {
  const auto space_at = [&](std::size_t place) -> std::size_t {
    for (const std::string_view space : {" ", "\t", "\r", "\n", "\u00a0", "\u3000"}) {
      if (text.substr(place).starts_with(space)) return space.size();
    }
    return 0;
  };
  while (const std::size_t size = space_at(0)) text.remove_prefix(size);
  std::size_t length = 0;
  while (length < text.size() && space_at(length) == 0) ++length;
  const std::string_view word = text.substr(0, length);
  text.remove_prefix(length);
  return word;
}

}  // namespace

MessageKind kind_of_text(std::string_view text) {
  std::string_view word = take_word(text);
  // In a group, a message to the bot starts with a placeholder for its mention.
  while (word.starts_with("@_user_")) word = take_word(text);
  const auto is_letter = [](unsigned char byte) { return std::isalpha(byte) != 0; };
  if (word.size() < 2 || word.front() != '/' || !std::ranges::all_of(word.substr(1), is_letter)) {
    return MessageKind::text;
  }
  const auto lower = [](unsigned char byte) { return std::tolower(byte); };
  return std::ranges::equal(word, std::string_view("/stop"), {}, lower) ? MessageKind::stop
                                                                        : MessageKind::command;
}

Message from_lark(const clients::lark::Message& message) {
  return {.id = RequestId(message.id.text()),
          .channel = Channel::lark,
          .chat = ChatId(message.chat.text()),
          .sender = UserId(message.sender.text()),
          .kind = message.plain_text ? kind_of_text(message.text) : MessageKind::attachment,
          .in_group = message.in_group,
          .text = message.text,
          .written_at = message.created_at};
}

io::Task<Acceptance> accept(Context context, Message message) {
  Store& store = context.store;
  auto add = [&] {
    const auto policy = store.policy();
    if (!policy->owners.contains(message.sender)) {
      context.log(message.id, "is ignored: no owner is called ", io::url_escape(message.sender.text()));
      return Acceptance::not_an_owner;
    }
    Request request{.message = message};
    if (const auto bound = policy->bindings.find(message.chat); bound != policy->bindings.end()) {
      request.session = bound->second.session;
    }
    const bool runs = message.kind != MessageKind::stop;
    if (!runs) request.state = RequestState::ended;
    if (store.add_request(request, runs ? std::optional(context.wall()) : std::nullopt)) {
      if (runs) store.save(Turn{.request = message.id});
      store.wake(message.chat, context.wall());
      context.log(message.id, runs ? "is queued in chat " : "stops chat ",
                  io::url_escape(message.chat.text()));
    }
    if (!runs) context.withdrawn.notify();
    context.changed.notify();
    return Acceptance::stored;
  };
  co_return co_await store.transact("accept", add);
}

io::Task<> accept_recall(Context context, RequestId id) {
  auto add = [&] {
    // Kept even if its message is unknown: events come in any order.
    context.store.add_recall(id);
    if (const auto request = context.store.request(id)) {
      context.store.wake(request->message.chat, context.wall());
      context.log(id, "is recalled");
    }
    context.withdrawn.notify();
    context.changed.notify();
  };
  co_await context.store.transact("recall", add);
}

io::Task<bool> accept_policy(Context context, Policy policy) {
  auto replace = [&] {
    if (policy.revision != 0 && policy.revision != context.store.policy()->revision) return false;
    context.log("the policy has revision " + std::to_string(context.store.replace_policy(policy)));
    context.store.wake(std::nullopt, context.wall());
    context.changed.notify();
    return true;
  };
  co_return co_await context.store.transact("policy", replace);
}

}  // namespace recovery::worker
