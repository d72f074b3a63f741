#pragma once

#include <map>
#include <set>

#include "recovery/io/document.hpp"
#include "recovery/worker/records.hpp"

namespace recovery::worker {

BOOST_DEFINE_ENUM_CLASS(Role, ordinary, steward)
BOOST_DEFINE_ENUM_CLASS(Fallback, flexible, pinned)

struct Binding {
  SessionId session;
  Role role = Role::ordinary;
  ExecutorKind executor = ExecutorKind::antigravity;
};

struct Policy {
  /// Given by the store, from 1.
  std::int64_t revision = 0;
  std::set<UserId> owners;
  std::map<ChatId, Binding> bindings;
  Fallback fallback = Fallback::flexible;
  bool steward_api_pool = false;

  /// Null unless the request's sender is an owner and its chat is still bound to its session.
  const Binding* binding_for(const Request& request) const;
  bool uses_api_pool(const Binding& binding) const {
    return steward_api_pool && binding.role == Role::steward;
  }
};

Policy read_policy(const io::Field& document);
std::string to_json(const Policy& policy);

}  // namespace recovery::worker
