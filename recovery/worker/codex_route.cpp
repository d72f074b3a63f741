#include "recovery/worker/codex_route.hpp"

#include <algorithm>
#include <array>

namespace recovery::worker {
namespace {

using namespace std::chrono_literals;
namespace codex = clients::codex;

// Readback can only disagree: it omits running commands and unfinished text. The proof itself is that the
// worker watched the turn and saw nothing, without which its failure is not `Failure::quota`.
std::optional<Hold> judge_readback(const Turn& failed, const codex::Turn* read) {
  if (read == nullptr || read->label != failed.id()) return Hold::anchor_missing;
  if (read->other_items > 0) return Hold::effect_observed;
  if (!read->full_view || read->inputs != 1 || read->status != codex::Turn::Status::out_of_quota) {
    return Hold::effect_unknown;
  }
  return std::nullopt;
}

class CodexRoute final : public Route {
 public:
  explicit CodexRoute(codex::Client& codex) : codex_(codex) {}

  std::span<const io::Duration> waits() const override {
    static constexpr std::array<io::Duration, 3> waits{60s, 120s, 240s};
    return waits;
  }

  bool is_fallback() const override { return false; }

  io::Task<std::optional<Hold>> prove(const Turn& failed, const std::string& /*input*/) override {
    const auto server = codex_.server();
    if (!server) co_return Hold::readback_unavailable;
    const auto turns = co_await server->read_turns(codex::ThreadId(failed.anchor.context));
    if (turns) co_return judge_readback(failed, turn_after(failed.anchor, *turns));
    co_return turns.error() == codex::Failure::no_such_thread ? Hold::anchor_missing
                                                              : Hold::readback_unavailable;
  }

 private:
  codex::Client& codex_;
};

}  // namespace

const codex::Turn* turn_after(const Anchor& anchor, std::span<const codex::Turn> turns) {
  const auto previous = std::ranges::find(turns, codex::TurnId(anchor.previous_turn), &codex::Turn::id);
  const auto next = previous == turns.end() ? turns.begin() : std::next(previous);
  return next != turns.end() ? &*next : nullptr;
}

std::unique_ptr<Route> make_codex_route(codex::Client& codex) { return std::make_unique<CodexRoute>(codex); }

}  // namespace recovery::worker
