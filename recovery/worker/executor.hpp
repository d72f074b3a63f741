#pragma once

#include <expected>
#include <variant>

#include "recovery/clients/antigravity.hpp"
#include "recovery/clients/codex.hpp"
#include "recovery/worker/records.hpp"

namespace recovery::worker {

/// A turn of which nothing can be read for this long is lost. It is never run again, and its session goes on.
inline constexpr io::Duration unreadable_patience = std::chrono::minutes(5);

struct Answer {
  std::string text;
};
/// Proof that a dispatched turn never began and now never will, so that it may be sent again.
struct NeverStarted {};
using Outcome = std::variant<Answer, Failure, NeverStarted>;

/// A turn that is ready to go, with nothing left to wait for.
class Launch : io::Pinned {
 public:
  explicit Launch(Anchor anchor) : anchor_(std::move(anchor)) {}
  virtual ~Launch() = default;

  const Anchor& anchor() const { return anchor_; }
  /// False once the way that was prepared has closed, when a send could only be lost.
  virtual bool is_open() = 0;
  /// Writes the turn before it first waits, and watches it to its end.
  virtual io::Task<Outcome> run(const Turn& turn, const std::string& input) = 0;

 private:
  Anchor anchor_;
};

struct Placement {
  ExecutorKind executor = ExecutorKind::antigravity;
  /// The cascade or thread to go on in. If it is empty or gone, a new one is made.
  std::string context;
  bool on_api_pool = false;
  /// Only for a new thread.
  bool read_only = false;
};

/// Runs turns on one kind of native context.
class Executor : io::Pinned {
 public:
  using Prepared = std::expected<std::unique_ptr<Launch>, Hold>;

  Executor() = default;
  virtual ~Executor() = default;

  virtual io::Task<Prepared> prepare(const Placement& placement) = 0;
  /// Finds out what became of a turn that was recorded as dispatched.
  virtual io::Task<Outcome> adopt(const Turn& turn, const std::string& input) = 0;
  /// Waits for the turn to start, if nothing but a record of that could keep it from being sent again.
  virtual io::Task<bool> needs_start_on_record(const Turn& turn) = 0;
  /// Asks once. The turn's outcome says whether it worked.
  virtual io::Task<> interrupt(const Turn& turn) = 0;
};

std::unique_ptr<Executor> make_antigravity_executor(io::Clock& clock,
                                                    clients::antigravity::Client& antigravity);
std::unique_ptr<Executor> make_codex_executor(io::Host host, clients::codex::Client& codex);

}  // namespace recovery::worker
