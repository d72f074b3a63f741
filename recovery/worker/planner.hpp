#pragma once

#include "recovery/clients/lark.hpp"
#include "recovery/worker/capacity.hpp"
#include "recovery/worker/context.hpp"
#include "recovery/worker/decisions.hpp"

namespace recovery::worker {

/// What a worker recovers with.
struct Means {
  Routes routes;
  std::unique_ptr<CapacityProbe> ordinary_capacity;
  /// For a steward whose API pool is primary.
  std::unique_ptr<CapacityProbe> steward_capacity;
};

/// Gathers the evidence for continuations, and reserves them.
class Planner {
 public:
  Planner(Context context, clients::lark::Client& lark, Means means)
      : context_(context), lark_(lark), means_(std::move(means)) {}

  /// Reserves a continuation for a failed request, or queues a repair, or records why not.
  io::Task<> review(RequestId id);

  /// Reads the proofs and the capacity, unless the store alone already holds the request.
  io::Task<std::optional<Look>> begin_look(const Case& known);
  /// Reads the source. Call it after every other wait, because nothing tells us of an edit.
  io::Task<> finish_look(const Case& known, Look& seen);
  std::optional<Hold> obstacle(const Case& known, const std::optional<Look>& look) const;
  /// Inside a transaction: ends the request, or sets its next look. A reservation outlasts a wait.
  void hold(const Case& known, Hold reason) const;

 private:
  io::Task<std::optional<Hold>> check_source(const Message& message);

  Context context_;
  clients::lark::Client& lark_;
  Means means_;
};

}  // namespace recovery::worker
