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

/// Runs the worker, which goes on from whatever the store holds. Once `stop` ends it starts no more turns,
/// and lets those that run finish and be answered.
io::Task<> run(io::Host host, store::Database& database, Config config, io::Task<> stop,
               MeansFactory make_means = all_means);

}  // namespace recovery::worker
