#include "recovery/worker/delivery.hpp"

#include <algorithm>

#include "recovery/worker/decisions.hpp"

namespace recovery::worker {
namespace {

using namespace std::chrono_literals;
namespace lark = clients::lark;

/// Lark's hour, less a margin for a slow call.
constexpr io::Duration uuid_protects_for = 55min;

ReplyState state_after(lark::Failure failure) {
  const bool for_good = failure == lark::Failure::gone || failure == lark::Failure::refused;
  return for_good ? ReplyState::refused : ReplyState::pending;
}

std::optional<Reply> oldest_pending(Store& store, const RequestId& id) {
  const std::vector<Reply> replies = store.replies(id);
  const auto pending = std::ranges::find(replies, ReplyState::pending, &Reply::state);
  return pending != replies.end() ? std::optional(*pending) : std::nullopt;
}

/// One try at one reply.
class Delivery {
 public:
  Delivery(Context context, lark::Client& lark, Reply reply)
      : context_(context), lark_(lark), reply_(std::move(reply)) {}

  io::Task<> run() {
    bool may_post = reply_.posted_as.empty();
    if (may_post && reply_.maybe_posted_at) {
      may_post = co_await look_for_earlier_post(*reply_.maybe_posted_at);
    }
    if (may_post) co_await post();
    if (!reply_.posted_as.empty()) co_await read_back();
    auto save = [this] { record(); };
    co_await context_.store.transact("delivery", save);
  }

 private:
  lark::MessageId source_id() const { return lark::MessageId(reply_.request.text()); }

  /// Says whether another post is safe. It looks even within the hour, in case Lark's date was off.
  io::Task<bool> look_for_earlier_post(io::WallTime tried_at) {
    const auto source = co_await lark_.read(source_id());
    lark::Result<std::vector<lark::Message>> nearby =
        std::unexpected(source ? lark::Failure::not_now : source.error());
    if (source && source->thread.empty()) nearby = co_await lark_.list(source->chat, source->created_at);
    if (source && !source->thread.empty()) nearby = co_await lark_.list_thread(source->thread);
    if (!nearby) {
      if (nearby.error() == lark::Failure::gone) reply_.state = ReplyState::refused;
      const std::optional<io::WallTime> now = co_await lark_.time();
      co_return reply_.state == ReplyState::pending && now && (*now - tried_at < uuid_protects_for);
    }
    const auto ours = std::ranges::find_if(*nearby, [&](const lark::Message& message) {
      const bool answers_source =
          source->thread.empty() ? message.parent == source->id : message.created_at >= source->created_at;
      return answers_source && message.sender == lark_.config().app_id && message.text == reply_.text &&
             !context_.store.has_reply_posted_as(message.id.text());
    });
    if (ours != nearby->end()) reply_.posted_as = ours->id.text();
    co_return ours == nearby->end();
  }

  io::Task<> post() {
    const std::optional<io::WallTime> earlier_doubt = reply_.maybe_posted_at;
    // Lark's hour cannot be told by our own clock, which may be wrong.
    const std::optional<io::WallTime> now = co_await lark_.time();
    auto mark = [&] {
      if (withdrawal(context_.store.load(reply_.request))) return false;
      reply_.maybe_posted_at = earlier_doubt ? earlier_doubt : now;
      context_.store.save(reply_);
      return true;
    };
    const bool still_wanted = co_await context_.store.transact("reply", mark);
    if (!still_wanted) reply_.state = ReplyState::withdrawn;
    if (!still_wanted || !now) co_return;
    const auto posted = co_await lark_.reply(source_id(), reply_.text, reply_.id.text());
    if (posted) reply_.posted_as = posted->text();
    if (!posted) reply_.state = state_after(posted.error());
    if (!posted && posted.error() == lark::Failure::not_now) reply_.maybe_posted_at = earlier_doubt;
  }

  // If it is gone, someone took it out of the chat, and posting it again would undo that.
  io::Task<> read_back() {
    const auto read = co_await lark_.read(lark::MessageId(reply_.posted_as));
    if (!read) reply_.state = state_after(read.error());
    if (read && read->sender == lark_.config().app_id) reply_.state = ReplyState::delivered;
  }

  void record() {
    Store& store = context_.store;
    const RequestId& id = reply_.request;
    const io::WallTime now = context_.wall();
    store.save(reply_);
    if (reply_.state == ReplyState::withdrawn && reply_.kind == ReplyKind::answer) {
      store.update(id, RequestState::ended, withdrawal(store.load(id)), std::nullopt);
    }
    const io::Duration wait = reply_.state == ReplyState::pending ? retry_interval(now - reply_.made_at) : 0s;
    store.schedule_delivery(id, oldest_pending(store, id) ? std::optional(now + wait) : std::nullopt);
    context_.log(id, std::string(io::name_of(reply_.kind)) + " is ", io::name_of(reply_.state));
  }

  Context context_;
  lark::Client& lark_;
  Reply reply_;
};

}  // namespace

io::Task<> deliver(Context context, lark::Client& lark, RequestId id) {
  std::optional<Reply> pending = oldest_pending(context.store, id);
  if (!pending) co_return;
  Delivery delivery(context, lark, std::move(*pending));
  co_await delivery.run();
}

}  // namespace recovery::worker
