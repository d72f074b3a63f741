#pragma once

#include "recovery/clients/codex.hpp"
#include "recovery/io/secret.hpp"
#include "recovery/io/url.hpp"

namespace recovery::worker {

/// How long anything that was read for a continuation stays true enough to act on.
inline constexpr io::Duration observation_lifetime = std::chrono::seconds(120);

/// Asks whether a turn could run now. Unknown counts as no.
class CapacityProbe : io::Pinned {
 public:
  CapacityProbe() = default;
  virtual ~CapacityProbe() = default;

  /// The caller bounds the wait.
  virtual io::Task<bool> available() = 0;
};

struct RelayConfig {
  /// The steward's path on the relay, such as http://127.0.0.1:8400/steward/v1.
  io::Url url;
  io::Secret token;
  std::string model;
};

std::unique_ptr<CapacityProbe> make_subscription_probe(clients::codex::Client& codex);
/// Without a relay, the pool never has capacity.
std::unique_ptr<CapacityProbe> make_api_pool_probe(io::Host host, std::optional<RelayConfig> relay);

}  // namespace recovery::worker
