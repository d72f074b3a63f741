#include "recovery/worker/store.hpp"

namespace recovery::worker {
namespace {

constexpr std::array upgrades{
    "ALTER TABLE requests ADD COLUMN metadata TEXT; "
    "ALTER TABLE turns ADD COLUMN seen_to_start INTEGER NOT NULL DEFAULT 0",
    "CREATE INDEX due_in_chat ON requests (chat, due) WHERE due IS NOT NULL"};

// Times are microseconds since 1970. A request has a `due` exactly while it is queued, running or failed.
constexpr store::Schema schema{.application_id = 0x574f524b, .upgrades = upgrades, .tables = R"(
  CREATE TABLE policy (only INTEGER PRIMARY KEY, current TEXT NOT NULL, configured TEXT NOT NULL) STRICT;
  CREATE TABLE requests (
    arrival INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, channel TEXT NOT NULL, chat TEXT NOT NULL,
    sender TEXT NOT NULL, kind TEXT NOT NULL, in_group INTEGER NOT NULL, written_at INTEGER NOT NULL,
    session TEXT NOT NULL, state TEXT NOT NULL, hold TEXT, due INTEGER, delivery_due INTEGER, text TEXT NOT NULL,
    metadata TEXT) STRICT;
  CREATE INDEX requests_in_chat ON requests (chat, written_at);
  CREATE INDEX stops_in_chat ON requests (chat, written_at) WHERE kind = 'stop';
  CREATE INDEX requests_due ON requests (due) WHERE due IS NOT NULL;
  CREATE INDEX due_in_chat ON requests (chat, due) WHERE due IS NOT NULL;
  CREATE INDEX requests_in_queue ON requests (session, written_at) WHERE state IN ('queued', 'running');
  CREATE INDEX requests_running ON requests (session) WHERE state = 'running';
  CREATE INDEX recoveries_due ON requests (due) WHERE state = 'failed';
  CREATE INDEX deliveries_due ON requests (delivery_due) WHERE delivery_due IS NOT NULL;
  CREATE TABLE recalls (request TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
  CREATE TABLE turns (
    request TEXT, attempt INTEGER, state TEXT NOT NULL, executor TEXT NOT NULL, context TEXT NOT NULL,
    first_step INTEGER NOT NULL, previous_turn TEXT NOT NULL, process TEXT NOT NULL,
    dispatched_at INTEGER NOT NULL, ended_at INTEGER NOT NULL, failure TEXT,
    seen_to_start INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (request, attempt)) STRICT, WITHOUT ROWID;
  CREATE TABLE sessions (
    id TEXT PRIMARY KEY, cascade TEXT NOT NULL, thread TEXT NOT NULL, thread_on_api_pool INTEGER NOT NULL,
    on_codex_under_revision INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE replies (
    position INTEGER PRIMARY KEY, request TEXT NOT NULL, id TEXT NOT NULL, kind TEXT NOT NULL,
    state TEXT NOT NULL, made_at INTEGER NOT NULL, maybe_posted_at INTEGER, posted_as TEXT NOT NULL,
    text TEXT NOT NULL, UNIQUE (request, id)) STRICT)"};

// A macro, because a statement must be one literal.
#define REQUEST_COLUMNS \
  "channel, chat, sender, kind, in_group, written_at, text, arrival, session, state, hold"

bool read_request(store::Query& row, Request& request, auto&... later_columns) {
  Message& message = request.message;
  return row.next(message.channel, message.chat, message.sender, message.kind, message.in_group,
                  message.written_at, message.text, request.arrival, request.session, request.state,
                  request.hold, later_columns...);
}

template <class Id = RequestId>
std::vector<Id> ids_from(store::Query rows) {
  std::vector<Id> ids;
  for (Id id; rows.next(id);) ids.push_back(id);
  return ids;
}

}  // namespace

Store::Store(store::Database& database, const Policy& configured) : database_(database) {
  database.adopt(schema);
  const std::string wanted = to_json(configured);
  std::string last_configured;
  const bool has_policy = database.query("SELECT configured FROM policy").next(last_configured);
  if (last_configured == wanted) return;
  Policy next = configured;
  next.revision = has_policy ? policy()->revision + 1 : 1;
  database.execute("REPLACE INTO policy VALUES (1, ?, ?)", to_json(next), wanted);
  committed_policy_ = std::make_shared<const Policy>(std::move(next));
}

std::shared_ptr<const Policy> Store::policy() {
  if (committed_policy_) return committed_policy_;
  std::string text;
  database_.query("SELECT current FROM policy").next(text);
  auto stored = std::make_shared<const Policy>(read_policy(io::Field::parse(text, "the stored policy")));
  database_.when_committed([this, stored] { committed_policy_ = stored; });
  return stored;
}

std::int64_t Store::replace_policy(Policy policy) {
  policy.revision = this->policy()->revision + 1;
  database_.execute("UPDATE policy SET current = ?", to_json(policy));
  committed_policy_.reset();
  const auto replacement = std::make_shared<const Policy>(std::move(policy));
  database_.when_committed([this, replacement] { committed_policy_ = replacement; });
  return replacement->revision;
}

bool Store::add_request(const Request& request, std::optional<io::WallTime> due) {
  const Message& message = request.message;
  look_again_from(due);
  return database_.execute(
      "INSERT INTO requests (id, channel, chat, sender, kind, in_group, written_at, text, session, state, "
      "hold, due) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING",
      message.id, message.channel, message.chat, message.sender, message.kind, message.in_group,
      message.written_at, message.text, request.session, request.state, request.hold, due);
}

std::optional<io::WallTime> Store::last_written_in(const ChatId& chat) {
  std::optional<io::WallTime> last;
  database_.query("SELECT max(written_at) FROM requests WHERE chat = ?", chat).next(last);
  return last;
}

void Store::add_recall(const RequestId& id) { database_.execute("REPLACE INTO recalls VALUES (?)", id); }

std::optional<Request> Store::request(const RequestId& id) {
  Request request{.message = {.id = id}};
  store::Query row = database_.query("SELECT " REQUEST_COLUMNS " FROM requests WHERE id = ?", id);
  return read_request(row, request) ? std::optional(std::move(request)) : std::nullopt;
}

Case Store::load(const RequestId& id) {
  Case loaded{.request = {.message = {.id = id}}};
  // One statement, since starting one costs more than most of these lookups.
  constexpr const char* sql = "SELECT " REQUEST_COLUMNS R"(,
    EXISTS (SELECT 1 FROM requests WHERE chat = r.chat AND kind = 'stop'
            AND (written_at, arrival) > (r.written_at, r.arrival)),
    EXISTS (SELECT 1 FROM requests WHERE chat = r.chat AND kind NOT IN ('stop', 'repair')
            AND (written_at, arrival) > (r.written_at, r.arrival)),
    EXISTS (SELECT 1 FROM requests WHERE session = r.session AND state IN ('queued', 'running')
            AND arrival != r.arrival),
    EXISTS (SELECT 1 FROM requests INDEXED BY requests_running WHERE state = 'running' AND chat = r.chat
            AND session != r.session),
    EXISTS (SELECT 1 FROM recalls WHERE request = ?2)
    FROM requests AS r WHERE id = ?1)";
  store::Query row = database_.query(sql, id, origin_of(id));
  if (!read_request(row, loaded.request, loaded.stopped, loaded.has_later_input, loaded.session_busy,
                    loaded.chat_busy, loaded.recalled)) {
    throw store::StoreError("a request is missing from the store");
  }
  loaded.turns = turns(id);
  loaded.policy = policy();
  return loaded;
}

void Store::update(const RequestId& id, RequestState state, std::optional<Hold> hold,
                   std::optional<io::WallTime> due) {
  look_again_from(due);
  database_.execute("UPDATE requests SET state = ?, hold = ?, due = ? WHERE id = ?", state, hold, due, id);
}

std::optional<RequestId> Store::due_in_queue(const SessionId& session, io::WallTime now) {
  RequestId head;
  if (database_
          .query(
              "SELECT id FROM requests INDEXED BY requests_running WHERE session = ? AND state = 'running'",
              session)
          .next(head)) {
    return head;
  }
  io::WallTime due;
  const bool found =
      database_
          .query(
              "SELECT id, due FROM requests WHERE session = ? AND state IN ('queued', 'running') AND "
              "(due <= ? OR NOT EXISTS (SELECT 1 FROM turns WHERE request = id AND attempt > 0)) "
              "ORDER BY written_at, arrival LIMIT 1",
              session, now)
          .next(head, due);
  return found && due <= now ? std::optional(head) : std::nullopt;
}

void Store::wake(const std::optional<ChatId>& chat, io::WallTime now) {
  look_again_from(now);
  if (chat) {
    database_.execute("UPDATE requests INDEXED BY due_in_chat SET due = ?1 WHERE due > ?1 AND chat = ?2", now,
                      *chat);
  } else {
    database_.execute("UPDATE requests SET due = ?1 WHERE due > ?1", now);
  }
}

std::optional<std::string> Store::metadata(const RequestId& id) {
  std::optional<std::string> block;
  database_.query("SELECT metadata FROM requests WHERE id = ?", id).next(block);
  return block;
}

void Store::set_metadata(const RequestId& id, std::string_view block) {
  database_.execute("UPDATE requests SET metadata = ? WHERE id = ?", block, id);
}

std::vector<Turn> Store::turns(const RequestId& id) {
  store::Query rows = database_.query(
      "SELECT attempt, state, executor, context, first_step, previous_turn, process, dispatched_at, "
      "ended_at, failure, seen_to_start FROM turns WHERE request = ? ORDER BY attempt",
      id);
  std::vector<Turn> turns;
  Turn turn{.request = id};
  Anchor& anchor = turn.anchor;
  while (rows.next(turn.attempt, turn.state, anchor.executor, anchor.context, anchor.first_step,
                   anchor.previous_turn, anchor.process, turn.dispatched_at, turn.ended_at, turn.failure,
                   turn.seen_to_start)) {
    turns.push_back(turn);
  }
  return turns;
}

void Store::save(const Turn& turn) {
  const Anchor& anchor = turn.anchor;
  database_.execute("REPLACE INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", turn.request,
                    turn.attempt, turn.state, anchor.executor, anchor.context, anchor.first_step,
                    anchor.previous_turn, anchor.process, turn.dispatched_at, turn.ended_at, turn.failure,
                    turn.seen_to_start);
}

Session Store::session(const SessionId& id) {
  Session session{.id = id};
  database_
      .query("SELECT cascade, thread, thread_on_api_pool, on_codex_under_revision FROM sessions WHERE id = ?",
             id)
      .next(session.cascade, session.thread, session.thread_on_api_pool, session.on_codex_under_revision);
  return session;
}

void Store::save(const Session& session) {
  database_.execute("REPLACE INTO sessions VALUES (?, ?, ?, ?, ?)", session.id, session.cascade,
                    session.thread, session.thread_on_api_pool, session.on_codex_under_revision);
}

std::vector<Reply> Store::replies(const RequestId& id) {
  store::Query rows = database_.query(
      "SELECT id, kind, state, made_at, maybe_posted_at, posted_as, text FROM replies "
      "WHERE request = ? ORDER BY position",
      id);
  std::vector<Reply> replies;
  Reply reply{.request = id};
  while (rows.next(reply.id, reply.kind, reply.state, reply.made_at, reply.maybe_posted_at, reply.posted_as,
                   reply.text)) {
    replies.push_back(reply);
  }
  return replies;
}

void Store::save(const Reply& reply) {
  database_.execute(
      "INSERT INTO replies (request, id, kind, state, made_at, maybe_posted_at, posted_as, text) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET state = excluded.state, "
      "maybe_posted_at = excluded.maybe_posted_at, posted_as = excluded.posted_as",
      reply.request, reply.id, reply.kind, reply.state, reply.made_at, reply.maybe_posted_at, reply.posted_as,
      reply.text);
}

// No index serves it: it is asked only about a message that has the very text of a reply in doubt.
bool Store::has_reply_posted_as(std::string_view message_id) {
  return database_.query("SELECT 1 FROM replies WHERE posted_as = ?", message_id).next();
}

void Store::schedule_delivery(const RequestId& id, std::optional<io::WallTime> due) {
  database_.execute("UPDATE requests SET delivery_due = ? WHERE id = ?", due, id);
}

std::vector<Store::Tally> Store::tallies() {
  store::Query rows =
      database_.query("SELECT state, hold, count(*) FROM requests WHERE kind != 'stop' GROUP BY state, hold");
  std::vector<Tally> tallies;
  for (Tally tally; rows.next(tally.state, tally.hold, tally.count);) tallies.push_back(tally);
  return tallies;
}

std::vector<RequestId> Store::held(std::int64_t limit) {
  return ids_from(database_.query(
      "SELECT id FROM requests WHERE hold IS NOT NULL ORDER BY state = 'ended', arrival DESC LIMIT ?",
      limit));
}

std::int64_t Store::count_undelivered() {
  std::int64_t count = 0;
  database_.query("SELECT count(*) FROM requests WHERE delivery_due IS NOT NULL").next(count);
  return count;
}

void Store::look_again_from(std::optional<io::WallTime> due) {
  if (due && seen_until_) seen_until_ = std::min(*seen_until_, *due);
}

std::vector<SessionId> Store::sessions_newly_due(io::WallTime now) {
  // After a start, a turn that was running must be found even if the clock has been set back.
  std::vector<SessionId> sessions = ids_from<SessionId>(database_.query(
      "SELECT session FROM requests INDEXED BY requests_due WHERE due BETWEEN ? AND ? AND state != 'failed'",
      seen_until_.value_or(io::WallTime::min()), seen_until_ ? now : io::WallTime::max()));
  seen_until_ = now;
  return sessions;
}

// Each order is total, so that a simulated run does not depend on SQLite's choice of plan.
std::vector<RequestId> Store::recoveries_due(io::WallTime now, int limit) {
  return ids_from(
      database_.query("SELECT id FROM requests INDEXED BY recoveries_due WHERE due <= ? AND state = 'failed' "
                      "ORDER BY due, arrival LIMIT ?",
                      now, limit));
}

std::vector<RequestId> Store::deliveries_due(io::WallTime now, int limit) {
  return ids_from(database_.query(
      "SELECT id FROM requests WHERE delivery_due <= ? ORDER BY delivery_due, arrival LIMIT ?", now, limit));
}

std::optional<io::WallTime> Store::next_due_after(io::WallTime time) {
  std::optional<io::WallTime> next;
  database_
      .query(
          "SELECT min(due) FROM (SELECT min(due) AS due FROM requests WHERE due > ?1 UNION ALL "
          "SELECT min(delivery_due) FROM requests WHERE delivery_due > ?1)",
          time)
      .next(next);
  return next;
}

}  // namespace recovery::worker
