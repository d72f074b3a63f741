#include "recovery/worker/antigravity_route.hpp"

#include <algorithm>
#include <array>

namespace recovery::worker {
namespace {

using namespace std::chrono_literals;
namespace antigravity = clients::antigravity;
using Kind = antigravity::Step::Kind;

/// The server can look idle between two steps, so readbacks that follow at once would prove little.
constexpr io::Duration pause_between_readbacks = 250ms;
/// The server's times may be rounded to whole seconds.
constexpr io::Duration time_slack = 1s;

std::optional<Hold> judge_steps(const Turn& failed, std::string_view input,
                                const std::vector<antigravity::Step>& steps) {
  const auto is_our_input = [&](const antigravity::Step& step) {
    return step.kind == Kind::input && step.text == input && !step.execution_id.empty() && step.created_at &&
           *step.created_at >= failed.dispatched_at - time_slack &&
           *step.created_at <= failed.ended_at + time_slack;
  };
  const auto has = [&](Kind kind) { return std::ranges::count(steps, kind, &antigravity::Step::kind) != 0; };

  const auto first_input = std::ranges::find(steps, Kind::input, &antigravity::Step::kind);
  if (first_input == steps.end() || !is_our_input(*first_input)) return Hold::anchor_missing;
  if (has(Kind::output) || has(Kind::tool)) return Hold::effect_observed;
  if (steps.size() != 2) return Hold::effect_unknown;
  if (steps.back().kind == Kind::other_error) return Hold::not_quota;
  if (steps.back().kind != Kind::quota_error) return Hold::effect_unknown;
  return std::nullopt;
}

class AntigravityRoute final : public Route {
 public:
  AntigravityRoute(io::Clock& clock, antigravity::Client& antigravity)
      : clock_(clock), antigravity_(antigravity) {}

  std::span<const io::Duration> waits() const override {
    static constexpr std::array<io::Duration, 1> waits{60s};
    return waits;
  }

  bool is_fallback() const override { return true; }

  io::Task<std::optional<Hold>> prove(const Turn& failed, const std::string& input) override {
    const antigravity::CascadeId cascade(failed.anchor.context);
    const auto first = co_await antigravity_.read(cascade, failed.anchor.first_step);
    // "Not found" is also what another server on the same port says, so it is worth another look.
    if (!first) co_return Hold::readback_unavailable;
    co_await clock_.sleep(pause_between_readbacks);
    const auto second = co_await antigravity_.read(cascade, failed.anchor.first_step);
    if (!second) co_return first_of(judge_steps(failed, input, first->steps), Hold::readback_unavailable);
    co_return judge_readbacks(failed, input, *first, *second);
  }

 private:
  io::Clock& clock_;
  antigravity::Client& antigravity_;
};

}  // namespace

std::optional<Hold> judge_readbacks(const Turn& failed, std::string_view input,
                                    const antigravity::Readback& first, const antigravity::Readback& second) {
  const bool settled = first.idle && second.idle && first.consistent && second.consistent &&
                       first.fingerprint == second.fingerprint;
  const auto seen =
      first_of(judge_steps(failed, input, first.steps), judge_steps(failed, input, second.steps));
  return settled ? seen : first_of(seen, Hold::readback_unstable);
}

std::unique_ptr<Route> make_antigravity_route(io::Clock& clock, antigravity::Client& antigravity) {
  return std::make_unique<AntigravityRoute>(clock, antigravity);
}

}  // namespace recovery::worker
