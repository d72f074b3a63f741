#pragma once

#include "recovery/store/database.hpp"
#include "recovery/worker/case.hpp"

namespace recovery::worker {

/// The worker's tables. It decides nothing. Write only inside `transact`.
class Store {
 public:
  /// The configured policy takes over when the store is new or the configuration has changed since the last
  /// start. Otherwise one that the App set stays.
  Store(store::Database& database, const Policy& configured);

  template <class Body>
  auto transact(std::string_view name, Body& body) {
    return database_.transact(name, body);
  }

  void when_committed(std::function<void()> action) { database_.when_committed(std::move(action)); }

  std::shared_ptr<const Policy> policy();
  /// Gives the new revision.
  std::int64_t replace_policy(Policy policy);

  /// False if the message is already there.
  bool add_request(const Request& request, std::optional<io::WallTime> due);
  std::optional<io::WallTime> last_written_in(const ChatId& chat);
  void add_recall(const RequestId& id);
  std::optional<Request> request(const RequestId& id);
  Case load(const RequestId& id);
  /// `due` is when to look at the request next, if ever.
  void update(const RequestId& id, RequestState state, std::optional<Hold> hold,
              std::optional<io::WallTime> due);

  /// The running request, or else the head of the queue if its time has come. A first run that waits keeps
  /// its place, and a continuation that waits lets others pass.
  std::optional<RequestId> due_in_queue(const SessionId& session, io::WallTime now);
  /// Brings forward the next look at the waiting requests of one chat, or of all.
  void wake(const std::optional<ChatId>& chat, io::WallTime now);

  /// The block that the request's answer ended in, as it was written or as it was repaired.
  std::optional<std::string> metadata(const RequestId& id);
  void set_metadata(const RequestId& id, std::string_view block);

  std::vector<Turn> turns(const RequestId& id);
  void save(const Turn& turn);
  Session session(const SessionId& id);
  void save(const Session& session);

  std::vector<Reply> replies(const RequestId& id);
  void save(const Reply& reply);
  bool has_reply_posted_as(std::string_view message_id);
  /// When to work on the request's pending replies next, if ever.
  void schedule_delivery(const RequestId& id, std::optional<io::WallTime> due);

  struct Tally {
    RequestState state = RequestState::queued;
    std::optional<Hold> hold;
    std::int64_t count = 0;
  };
  /// Of the requests that can run, which a stop cannot.
  std::vector<Tally> tallies();
  /// Those that wait come before those that have ended, and then the newest first.
  std::vector<RequestId> held(std::int64_t limit);
  std::int64_t count_undelivered();

  /// Once for each request in a queue whose time has come since the last call. The first call gives them all.
  std::vector<SessionId> sessions_newly_due(io::WallTime now);
  std::vector<RequestId> recoveries_due(io::WallTime now, int limit);
  std::vector<RequestId> deliveries_due(io::WallTime now, int limit);
  std::optional<io::WallTime> next_due_after(io::WallTime time);

 private:
  void look_again_from(std::optional<io::WallTime> due);

  store::Database& database_;
  std::optional<io::WallTime> seen_until_;
  /// Null until it is read. It is set only at a commit, so that a rolled-back change cannot linger.
  std::shared_ptr<const Policy> committed_policy_;
};

}  // namespace recovery::worker
