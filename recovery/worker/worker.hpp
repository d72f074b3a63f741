#pragma once

#include <functional>

#include "recovery/worker/config.hpp"
#include "recovery/worker/planner.hpp"

namespace recovery::worker {

struct Services {
  io::Host host;
  const Config& config;
  clients::antigravity::Client& antigravity;
  clients::codex::Client& codex;
};

using MeansFactory = std::function<Means(const Services&)>;

/// Both quota routes, the subscription's capacity, and the API pool's for a steward.
Means all_means(const Services& services);

/// Runs the worker until cancelled. It goes on from whatever the store holds.
io::Task<> run(io::Host host, store::Database& database, Config config, MeansFactory make_means = all_means);

}  // namespace recovery::worker
