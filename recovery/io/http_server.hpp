#pragma once

#include <functional>
#include <list>

#include "recovery/io/http_exchange.hpp"
#include "recovery/io/network.hpp"
#include "recovery/io/task_group.hpp"

namespace recovery::io::http {

/// Owns a server's connections. When they are too many, the one that has waited longest without a whole
/// request must go, so that strangers who only hold connections cannot keep a client out.
class Server : Pinned {
 public:
  Server(Clock& clock, Admission admission, Handler handler)
      : clock_(clock), admission_(std::move(admission)), handler_(std::move(handler)) {}

  /// Runs until cancelled, which leaves the connections as they are.
  Task<> accept_from(Listener& listener);
  /// Turns away what has not reached the handler, and waits for the rest. Stop accepting first.
  Task<> drain();

 private:
  Task<> attend(std::unique_ptr<Stream> stream);
  void dismiss_longest_waiting(Dismissal reason);

  Clock& clock_;
  Admission admission_;
  Handler handler_;
  /// A connection is in one list at a time.
  std::list<Connection> waiting_;
  std::list<Connection> served_;
  std::list<Connection> dismissed_;
  Signal one_ended_{clock_};
  TaskGroup tasks_{clock_};
};

/// Serves every connection until cancelled.
Task<> serve(Clock& clock, Listener& listener, Admission admission, Handler handler);

}  // namespace recovery::io::http
