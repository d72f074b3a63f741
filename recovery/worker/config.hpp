#pragma once

#include "recovery/clients/antigravity.hpp"
#include "recovery/clients/codex.hpp"
#include "recovery/clients/lark.hpp"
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
};

}  // namespace recovery::worker
