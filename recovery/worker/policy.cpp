#include "recovery/worker/policy.hpp"

#include "recovery/io/json_writer.hpp"

namespace recovery::worker {

namespace json = io::json;

const Binding* Policy::binding_for(const Request& request) const {
  const auto bound = bindings.find(request.message.chat);
  const bool allowed = owners.contains(request.message.sender) && bound != bindings.end() &&
                       bound->second.session == request.session;
  return allowed ? &bound->second : nullptr;
}

Policy read_policy(const io::Field& document) {
  document.allow_keys({"revision", "owners", "bindings", "fallback", "steward_api_pool"});
  Policy policy;
  if (const io::Field* revision = document.find("revision")) {
    policy.revision = revision->integer(0, INT64_MAX);
  }
  for (const io::Field& owner : document["owners"].items()) policy.owners.emplace(owner.nonempty_text());
  std::map<SessionId, Role> roles;
  for (const io::Field& entry : document["bindings"].members()) {
    entry.allow_keys({"session", "role", "executor"});
    std::string session = entry.key();
    entry.read("session", session);
    Binding binding{.session = SessionId(session)};
    entry.read("role", binding.role);
    entry.read("executor", binding.executor);
    // Otherwise an ordinary chat could reach a steward's thread, and the paid pool with it.
    if (roles.try_emplace(binding.session, binding.role).first->second != binding.role) {
      entry.fail("another chat is bound to this session with another role");
    }
    policy.bindings.emplace(entry.key(), std::move(binding));
  }
  document.read("fallback", policy.fallback);
  document.read("steward_api_pool", policy.steward_api_pool);
  return policy;
}

std::string to_json(const Policy& policy) {
  json::Items owners;
  for (const UserId& owner : policy.owners) owners.add(owner.text());
  json::Fields bindings;
  for (const auto& [chat, binding] : policy.bindings) {
    bindings.add(chat.text(), json::Fields{{"session", binding.session.text()},
                                           {"role", io::name_of(binding.role)},
                                           {"executor", io::name_of(binding.executor)}});
  }
  return json::Fields{{"revision", policy.revision},
                      {"owners", owners},
                      {"bindings", bindings},
                      {"fallback", io::name_of(policy.fallback)},
                      {"steward_api_pool", policy.steward_api_pool}}
      .bytes();
}

}  // namespace recovery::worker
