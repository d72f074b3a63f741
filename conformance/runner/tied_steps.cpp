#include "conformance/runner/tied_steps.hpp"

namespace quotasim::runner {

using fixtures::Side;
using history::Party;

io::Task<bool> TiedSteps::pass(Party party, Side side, std::string_view operation) {
  if (trail_ != nullptr) {
    trail_->push_back({{party, side, std::string(operation)}, history_->events().size()});
  }
  const auto visit = take_due_steps(party, side, operation);
  if (!visit) co_return true;
  tasks_.spawn(perform_all(visit));
  while (visit->holds_up_party && !visit->over) co_await progress_.wait();
  co_return !visit->fails;
}

std::shared_ptr<TiedSteps::Visit> TiedSteps::take_due_steps(Party party, Side side,
                                                            std::string_view operation) {
  std::shared_ptr<Visit> visit;
  for (Armed& armed : armed_) {
    const scenario::Step& step = steps_[armed.step];
    const scenario::Point& point = step.at.value();
    if (point.party != party || point.side != side || point.operation != operation) continue;
    if (++armed.passed != point.occurrence && point.occurrence) continue;
    if (!visit) visit = std::make_shared<Visit>();
    visit->steps.push_back(armed.step);
    visit->fails = visit->fails || std::holds_alternative<scenario::Fail>(step.action);
    const auto* crash = std::get_if<scenario::Crash>(&step.action);
    // No real program pauses between a commit and its next statement. It can only die or get an error.
    visit->holds_up_party = visit->holds_up_party || !point.is_transaction() || side == Side::before ||
                            visit->fails || (crash != nullptr && crash->victim == scenario::Victim::subject);
  }
  return visit;
}

io::Task<> TiedSteps::perform_all(std::shared_ptr<Visit> visit) {
  for (const std::size_t step : visit->steps) {
    const int one_off = steps_[step].at.value().occurrence ? 1 : 0;
    one_offs_under_way_ += one_off;
    co_await perform_(step);
    one_offs_under_way_ -= one_off;
  }
  visit->over = true;
  progress_.notify();
}

}  // namespace quotasim::runner
