#pragma once

#include <memory>

#include "recovery/worker/policy.hpp"

namespace recovery::worker {

/// All that the store knows about one request, read at one moment.
struct Case {
  Request request;
  /// In order of attempt. Only the last can be queued or dispatched.
  std::vector<Turn> turns;
  std::shared_ptr<const Policy> policy;
  bool stopped = false;
  bool recalled = false;
  bool has_later_input = false;
  /// Whether another request of the session is queued or running.
  bool session_busy = false;
  /// Whether its chat still has a turn running in a session that it was bound to before.
  bool chat_busy = false;

  const Message& message() const { return request.message; }
  bool is_repair() const { return message().kind == MessageKind::repair; }
  /// Whether the worker, and not the owner, asked for the last turn. Such a turn needs a look first.
  bool is_recovery() const { return is_repair() || turns.back().is_continuation(); }
  bool uses_api_pool() const {
    const Binding* binding = policy->binding_for(request);
    return binding != nullptr && policy->uses_api_pool(*binding);
  }
};

}  // namespace recovery::worker
