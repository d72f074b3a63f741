#include "conformance/runner/office_steps.hpp"

namespace quotasim::runner {

using fixtures::Tampering;
using history::Channel;
using io::Task;

Task<bool> OfficeSteps::act(const scenario::Send& send, std::size_t /*step*/) {
  aftermath_ += send.late;
  if (send.via == Channel::app) {
    co_await office().app.write(send);
  } else {
    co_await office().lark.write(send);
  }
  co_return true;
}

Task<bool> OfficeSteps::act(const scenario::Edit& edit, std::size_t /*step*/) {
  co_return office().lark.edit(edit.message);
}

Task<bool> OfficeSteps::act(const scenario::Recall& recall, std::size_t /*step*/) {
  aftermath_ += recall.late;
  return office().lark.recall(recall.message, recall.late);
}

Task<bool> OfficeSteps::act(const scenario::Redeliver& again, std::size_t /*step*/) {
  return office().lark.redeliver(again.message);
}

Task<bool> OfficeSteps::act(const scenario::ChangePolicy& change, std::size_t /*step*/) {
  // Of two at once, nothing would show which the worker took last.
  if (std::exchange(changing_policy_, true)) co_return false;
  policy_ = change.applied_to(policy_);
  const bool acknowledged = co_await office().app.set_policy(policy_);
  changing_policy_ = false;
  co_return acknowledged;
}

Task<bool> OfficeSteps::act(const scenario::NextRun& run, std::size_t step) {
  fixtures::RunScript script = run.script;
  script.step = step;
  aftermath_ += script.takes;
  (run.on == history::Executor::codex ? office().codex.subscription() : office().antigravity.model())
      .script(script);
  co_return false;
}

Task<bool> OfficeSteps::act(const scenario::Tamper& tamper, std::size_t /*step*/) {
  if (tamper.how == Tampering::expire_tokens) co_return office().lark.api().expire_tokens();
  recorder_.record(history::Party::runner, history::Disruption{.kind = history::DisruptionKind::rewrite});
  if (tamper.how == Tampering::delete_threads) co_return office().codex.delete_threads();
  if (tamper.how == Tampering::add_to_thread) co_return office().codex.add_to_threads();
  co_return office().antigravity.tamper(tamper.how);
}

Task<bool> OfficeSteps::act(const scenario::Refuse& refuse, std::size_t step) {
  fixtures::LarkRefusal refusal = refuse.refusal;
  refusal.step = step;

  office().lark.api().refuse(refusal);
  co_return false;
}

// Each fake heeds only its own quirks.
Task<bool> OfficeSteps::act(const scenario::TurnOn& turn_on, std::size_t /*step*/) {
  office().antigravity.turn_on(turn_on.quirk);
  office().codex.turn_on(turn_on.quirk);
  office().lark.turn_on(turn_on.quirk);
  co_return true;
}

Task<> OfficeSteps::read_app(Reading reading) {
  for (const scenario::Step& step : scenario_.steps) {
    const auto* send = std::get_if<scenario::Send>(&step.action);
    if (send == nullptr || step.verb != "send") continue;
    if (reading == Reading::open_requests && office().app.has_closed(send->name)) continue;
    if (!recorder_.history().first(&history::MessageAcknowledged::message, send->name)) continue;
    const std::string id =
        send->via == Channel::app ? office().app.id_of(send->name) : office().lark.id_of(send->name);
    co_await office().app.read(send->name, id);
  }
}

}  // namespace quotasim::runner
