#include <algorithm>

#include "recovery/worker/executor.hpp"

namespace recovery::worker {
namespace {

using namespace std::chrono_literals;
namespace antigravity = clients::antigravity;
using antigravity::Step;

constexpr io::Duration first_poll = 100ms;
constexpr io::Duration slowest_poll = 2s;
/// A cascade can look idle just after a send and between steps. One that stays so this long has stopped.
constexpr io::Duration idle_patience = 30s;

/// The outcome, once the steps show one. Success, error and cancellation all end idle.
std::optional<Outcome> read_outcome(const antigravity::Readback& readback, std::string_view input) {
  const std::vector<Step>& steps = readback.steps;
  const auto ours = std::ranges::find(steps, Step::Kind::input, &Step::kind);
  if (ours == steps.end() || ours->text != input) return std::nullopt;
  // Someone may have typed in the same cascade since. What follows is their turn, and ours is over.
  const auto next_input = std::ranges::find(std::next(ours), steps.end(), Step::Kind::input, &Step::kind);
  if (!readback.idle && next_input == steps.end()) return std::nullopt;

  auto last = std::prev(next_input);
  while (last->kind == Step::Kind::bookkeeping) --last;
  if (last->is_answer) return Answer{.text = last->text};
  if (last->kind == Step::Kind::quota_error) return Failure::quota;
  if (last->kind == Step::Kind::other_error) return Failure::error;
  return std::nullopt;
}

class AntigravityExecutor final : public Executor {
 public:
  AntigravityExecutor(io::Clock& clock, antigravity::Client& antigravity)
      : clock_(clock), antigravity_(antigravity) {}

  io::Task<Prepared> prepare(const Placement& placement) override {
    antigravity::CascadeId cascade(placement.context);
    antigravity::Result<antigravity::Summary> summary =
        std::unexpected(antigravity::Failure::no_such_cascade);
    if (!cascade.empty()) summary = co_await antigravity_.summarise(cascade);
    if (!summary && summary.error() == antigravity::Failure::no_such_cascade) {
      const auto started = co_await antigravity_.start_cascade();
      if (!started) co_return std::unexpected(Hold::readback_unavailable);
      cascade = *started;
      summary = co_await antigravity_.summarise(cascade);
    }
    if (!summary) co_return std::unexpected(Hold::readback_unavailable);
    if (!summary->idle) co_return std::unexpected(Hold::session_busy);

    auto connection = co_await antigravity_.connect();
    if (!connection) co_return std::unexpected(Hold::readback_unavailable);
    Anchor anchor{
        .executor = ExecutorKind::antigravity, .context = cascade.text(), .first_step = summary->step_count};
    co_return std::make_unique<Send>(*this, std::move(anchor), std::move(*connection));
  }

  // A send has no idempotency key, and one that is still on its way leaves no trace. So it is never repeated.
  io::Task<Outcome> adopt(const Turn& turn, const std::string& input) override {
    const antigravity::CascadeId cascade(turn.anchor.context);
    std::string last_seen;
    io::Instant last_sign_of_life = clock_.now();
    for (io::Duration pause = first_poll;; pause = std::min(2 * pause, slowest_poll)) {
      co_await clock_.sleep(pause);
      const auto readback = co_await antigravity_.read(cascade, turn.anchor.first_step);
      if (readback) {
        if (auto outcome = read_outcome(*readback, input)) co_return std::move(*outcome);
      }
      const bool may_be_running = readback ? !readback->idle || readback->fingerprint != last_seen
                                           : readback.error() != antigravity::Failure::no_such_cascade;
      if (readback) last_seen = readback->fingerprint;
      if (may_be_running) last_sign_of_life = clock_.now();
      if (clock_.now() - last_sign_of_life >= idle_patience) co_return Failure::lost;
    }
  }

  io::Task<> interrupt(const Turn& turn) override {
    return antigravity_.cancel(antigravity::CascadeId(turn.anchor.context));
  }

 private:
  class Send final : public Launch {
   public:
    Send(AntigravityExecutor& executor, Anchor anchor, io::http::Call connection)
        : Launch(std::move(anchor)), executor_(executor), connection_(std::move(connection)) {}

    bool is_open() override { return connection_.is_open(); }

    io::Task<Outcome> run(const Turn& turn, const std::string& input) override {
      const auto sent = co_await executor_.antigravity_.send(std::move(connection_),
                                                             antigravity::CascadeId(anchor().context), input);
      if (!sent && sent.error() != antigravity::Failure::unavailable) co_return Failure::error;
      co_return co_await executor_.adopt(turn, input);
    }

   private:
    AntigravityExecutor& executor_;
    io::http::Call connection_;
  };

  io::Clock& clock_;
  antigravity::Client& antigravity_;
};

}  // namespace

std::unique_ptr<Executor> make_antigravity_executor(io::Clock& clock, antigravity::Client& antigravity) {
  return std::make_unique<AntigravityExecutor>(clock, antigravity);
}

}  // namespace recovery::worker
