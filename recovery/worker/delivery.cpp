#include "recovery/worker/delivery.hpp"

#include <algorithm>

#include "recovery/worker/decisions.hpp"

namespace recovery::worker {
namespace {

using namespace std::chrono_literals;
namespace lark = clients::lark;

/// Lark's hour, less a margin for a slow call.
constexpr io::Duration uuid_protects_for = 55min;

bool is_ours(const lark::Message& message, const Reply& reply, const lark::Client& lark) {
  return message.sender == lark.config().app_id && message.parent.text() == reply.request.text();
}

/// Gives the reply's message, whether this call posted it or an earlier one did.
io::Task<lark::Result<lark::MessageId>> post_once(Context context, lark::Client& lark, const Reply& reply) {
  if (reply.first_sent_at) {
    // Even within the hour, in case our clock was set back. Lark's own time for the request bounds the
    // search.
    const Message source = context.store.load(reply.request).message();
    const auto chat = co_await lark.list(lark::ChatId(source.chat.text()), source.written_at);
    if (chat) {
      for (const lark::Message& message : *chat) {
        if (is_ours(message, reply, lark) && message.text == reply.text) co_return message.id;
      }
    } else if (context.wall() - *reply.first_sent_at >= uuid_protects_for) {
      co_return std::unexpected(chat.error());
    }
  }
  co_return co_await lark.reply(lark::MessageId(reply.request.text()), reply.text, reply.id.text());
}

io::Task<ReplyState> post_and_read_back(Context context, lark::Client& lark, const Reply& reply) {
  const auto posted = co_await post_once(context, lark, reply);
  if (!posted) {
    co_return posted.error() == lark::Failure::unavailable ? ReplyState::pending : ReplyState::refused;
  }
  const auto read = co_await lark.read(*posted);
  // Someone took it out of the chat. Posting it again would undo that.
  if (!read && read.error() == lark::Failure::gone) co_return ReplyState::refused;
  co_return read&& is_ours(*read, reply, lark) ? ReplyState::delivered : ReplyState::pending;
}

std::optional<Reply> oldest_pending(Store& store, const RequestId& id) {
  const std::vector<Reply> replies = store.replies(id);
  const auto pending = std::ranges::find(replies, ReplyState::pending, &Reply::state);
  return pending != replies.end() ? std::optional(*pending) : std::nullopt;
}

}  // namespace

io::Task<> deliver(Context context, lark::Client& lark, RequestId id) {
  Store& store = context.store;
  const std::optional<Reply> pending = oldest_pending(store, id);
  if (!pending) co_return;
  Reply reply = *pending;
  const io::WallTime first_sent_at = reply.first_sent_at.value_or(context.wall());
  reply.first_sent_at = first_sent_at;
  auto mark_sent = [&] { store.save(reply); };
  if (!pending->first_sent_at) co_await store.transact("reply", mark_sent);

  reply.state = co_await post_and_read_back(context, lark, *pending);
  auto record = [&] {
    store.save(reply);
    const io::WallTime now = context.wall();
    if (reply.state == ReplyState::pending) {
      store.schedule_delivery(id, now + retry_interval(now - first_sent_at));
    } else {
      store.schedule_delivery(id, oldest_pending(store, id) ? std::optional(now) : std::nullopt);
    }
    context.log(id, std::string(io::name_of(reply.kind)) + " is ", io::name_of(reply.state));
  };
  co_await store.transact("delivery", record);
}

}  // namespace recovery::worker
