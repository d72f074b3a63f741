#pragma once

#include "recovery/clients/antigravity.hpp"
#include "recovery/clients/codex.hpp"
#include "recovery/clients/lark.hpp"
#include "recovery/io/http_limits.hpp"
#include "recovery/worker/capacity.hpp"
#include "recovery/worker/policy.hpp"

namespace recovery::worker {

struct Config {
  io::Address listen;
  io::Secret app_token;
  clients::lark::Config lark;
  clients::antigravity::Config antigravity;
  clients::codex::Config codex;
  std::optional<RelayConfig> relay;
  Policy policy;
  /// Smaller than a relay's, since anyone may post to the webhook, and an event is read before it is
  /// verified.
  io::http::Limits limits{.body_bytes = std::uint64_t{1} << 20U, .connections = 1024};
};

}  // namespace recovery::worker
