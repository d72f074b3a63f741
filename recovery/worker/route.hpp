#pragma once

#include <map>
#include <span>

#include "recovery/io/pinned.hpp"
#include "recovery/io/task.hpp"
#include "recovery/worker/records.hpp"

namespace recovery::worker {

/// How a turn that failed on one executor's quota may be continued.
class Route : io::Pinned {
 public:
  Route() = default;
  virtual ~Route() = default;

  /// The wait after the failure, for each continuation that the route allows.
  virtual std::span<const io::Duration> waits() const = 0;
  /// Whether the continuation leaves the executor, which only a flexible policy allows.
  virtual bool is_fallback() const = 0;
  /// Gives nothing if it proves that the turn had no effect. It only reads.
  virtual io::Task<std::optional<Hold>> prove(const Turn& failed, const std::string& input) = 0;
};

/// By the executor on which the turn failed.
using Routes = std::map<ExecutorKind, std::unique_ptr<Route>>;

}  // namespace recovery::worker
