#pragma once

#include <optional>
#include <string>
#include <vector>

#include "recovery/io/id.hpp"
#include "recovery/io/names.hpp"
#include "recovery/io/process.hpp"
#include "recovery/io/time.hpp"

/// What the worker stores. Enumerators are stored by name, so renaming one needs a migration.
namespace recovery::worker {

using RequestId = io::Id<struct RequestTag>;
using ChatId = io::Id<struct ChatTag>;
using UserId = io::Id<struct UserTag>;
using SessionId = io::Id<struct SessionTag>;
using ReplyId = io::Id<struct ReplyTag>;

/// Why a request has no answer, in order of precedence. Those before `backoff` are final.
BOOST_DEFINE_ENUM_CLASS(Hold, stopped, unauthorized, source_changed, later_input, not_recoverable,
                        attempts_spent, not_quota, anchor_missing, effect_observed, effect_unknown, backoff,
                        fallback_disabled, session_busy, readback_unavailable, readback_unstable,
                        source_unavailable, capacity_stale, no_capacity)

constexpr bool is_final(Hold hold) { return hold < Hold::backoff; }

/// The reason that takes precedence, of those that apply.
constexpr std::optional<Hold> first_of(std::optional<Hold> one, std::optional<Hold> other) {
  return one && (!other || *one < *other) ? one : other;
}

BOOST_DEFINE_ENUM_CLASS(Channel, lark, app)
/// A `repair` is the worker's own. It waits on the queue in the place of the request whose metadata it mends.
BOOST_DEFINE_ENUM_CLASS(MessageKind, text, stop, command, attachment, repair)
BOOST_DEFINE_ENUM_CLASS(ExecutorKind, antigravity, codex)

/// No id from Lark or the App starts so.
inline constexpr std::string_view repair_prefix = "repair_";
inline RequestId repair_id_for(const RequestId& request) {
  return RequestId(std::string(repair_prefix) + request.text());
}

/// What the owner wrote: the request itself, or the one that a repair is for.
inline RequestId origin_of(const RequestId& request) {
  return request.text().starts_with(repair_prefix) ? RequestId(request.text().substr(repair_prefix.size()))
                                                   : request;
}

struct Message {
  RequestId id;
  Channel channel = Channel::lark;
  ChatId chat;
  UserId sender;
  MessageKind kind = MessageKind::text;
  bool in_group = false;
  std::string text;
  io::WallTime written_at;
};

/// `failed` waits for recovery, as does a repair that cannot run yet, and `ended` never runs again.
BOOST_DEFINE_ENUM_CLASS(RequestState, queued, running, failed, ended, answered)

struct Request {
  Message message;
  /// Orders messages that were written at the same time.
  std::int64_t arrival = 0;
  SessionId session;
  RequestState state = RequestState::queued;
  std::optional<Hold> hold;
};

/// Where a turn went, and how to find it there. It is stored before anything is sent.
struct Anchor {
  ExecutorKind executor = ExecutorKind::antigravity;
  /// The cascade or thread.
  std::string context;
  /// Antigravity: the index that the input's step will get.
  std::size_t first_step = 0;
  /// Codex: the thread's last turn before this one, and the process that was asked.
  std::string previous_turn;
  io::ProcessId process;
};

/// `quota` is the only one that recovery can follow. `lost` means that the outcome is unknown, and
/// `never_seen` that the turn may even be still on its way.
BOOST_DEFINE_ENUM_CLASS(Failure, quota, quota_after_activity, quota_unwatched, error, interrupted, lost,
                        never_seen)
BOOST_DEFINE_ENUM_CLASS(TurnState, queued, dispatched, completed, failed, cancelled)

struct Turn {
  RequestId request;
  /// 0 for the first run, then one more for each continuation.
  int attempt = 0;
  TurnState state = TurnState::queued;
  Anchor anchor;
  io::WallTime dispatched_at;
  io::WallTime ended_at;
  std::optional<Failure> failure;
  /// Stored only where readback could later show nothing of a turn that did start.
  bool seen_to_start = false;

  bool is_continuation() const { return attempt > 0; }
  std::string id() const {
    return request.text() + (is_continuation() ? "-quota-" + std::to_string(attempt) : "-run");
  }
};

struct Session {
  SessionId id;
  std::string cascade;
  std::string thread;
  bool thread_on_api_pool = false;
  /// After a fallback, the session stays on Codex, where its conversation went on, while this policy lasts.
  std::int64_t on_codex_under_revision = 0;
};

BOOST_DEFINE_ENUM_CLASS(ReplyKind, answer, notice)
/// `withdrawn` means that its request was stopped or recalled before it could be posted.
BOOST_DEFINE_ENUM_CLASS(ReplyState, pending, delivered, refused, withdrawn)

struct Reply {
  /// Also Lark's `uuid`.
  ReplyId id;
  RequestId request;
  ReplyKind kind = ReplyKind::answer;
  std::string text;
  ReplyState state = ReplyState::pending;
  io::WallTime made_at;
  /// The first try whose result is unknown, by Lark's clock.
  std::optional<io::WallTime> maybe_posted_at;
  /// Its message's id, once that is known.
  std::string posted_as;
};

}  // namespace recovery::worker
