#include <algorithm>
#include <span>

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

/// Works out a turn's outcome from one readback after another. Success, error and cancellation all end idle.
class TurnWatch {
 public:
  TurnWatch(std::string_view input, io::Instant now)
      : input_(input), last_read_at_(now), last_moved_at_(now) {}

  std::optional<Outcome> take(const antigravity::Result<antigravity::Readback>& readback, io::Instant now) {
    if (!readback) {
      const bool is_gone = readback.error() == antigravity::Failure::no_such_cascade;
      if (now - last_read_at_ >= (is_gone ? idle_patience : unreadable_patience)) return loss();
      return std::nullopt;
    }
    const bool stood_still = was_idle_ && readback->idle && readback->steps.size() == step_count_;
    was_idle_ = readback->idle;
    step_count_ = readback->steps.size();
    last_read_at_ = now;
    if (!stood_still) last_moved_at_ = now;

    const std::span<const Step> ours = own_steps(readback->steps);
    const bool overtaken = !ours.empty() && &ours.back() != &readback->steps.back();
    const Step* last = nullptr;
    for (const Step& step : ours) {
      if (step.kind != Step::Kind::bookkeeping) last = &step;
    }
    if (last != nullptr && last->is_answer && (readback->idle || overtaken)) {
      return Answer{.text = last->text};
    }
    // The server retries some errors by itself, and can look idle meanwhile.
    if (last != nullptr && (stood_still || overtaken)) {
      if (last->kind == Step::Kind::quota_error) return Failure::quota;
      if (last->kind == Step::Kind::other_error) return Failure::error;
    }
    if (now - last_moved_at_ >= idle_patience) return loss();
    return std::nullopt;
  }

 private:
  Failure loss() const { return input_place_ ? Failure::lost : Failure::never_seen; }
  /// From our input to the next one: someone else may use the cascade too. Empty if our input is not there.
  std::span<const Step> own_steps(std::span<const Step> steps) {
    const auto is_input = [](const Step& step) { return step.kind == Step::Kind::input; };
    auto input =
        std::ranges::find_if(steps, [&](const Step& step) { return is_input(step) && step.text == input_; });
    if (input == steps.end()) {
      // In a long turn, the server clears old steps and keeps their places.
      input = steps.begin() + std::min(input_place_.value_or(0), std::ssize(steps));
      const bool was_cleared =
          input != steps.end() && (is_input(*input) ? input->text.empty() : input_place_.has_value());
      if (!was_cleared) return {};
    }
    input_place_ = input - steps.begin();
    return {input, std::find_if(std::next(input), steps.end(), is_input)};
  }

  std::string_view input_;
  std::optional<std::ptrdiff_t> input_place_;
  bool was_idle_ = false;
  std::size_t step_count_ = 0;
  io::Instant last_read_at_;
  io::Instant last_moved_at_;
};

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
    TurnWatch watch(input, clock_.now());
    for (io::Duration pause = first_poll;; pause = std::min(2 * pause, slowest_poll)) {
      co_await clock_.sleep(pause);
      const auto readback = co_await antigravity_.read(cascade, turn.anchor.first_step);
      if (auto outcome = watch.take(readback, clock_.now())) co_return std::move(*outcome);
    }
  }

  io::Task<bool> needs_start_on_record(const Turn& /*turn*/) override { co_return false; }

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
      if (!sent && sent.error() == antigravity::Failure::no_such_cascade) co_return NeverStarted();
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
