#include "conformance/explore/dice.hpp"

namespace quotasim::explore {
namespace {

using fixtures::ErrorCode;
using fixtures::Side;
using history::Party;
using scenario::Kind;

void add_wait(Dice& dice, Step& step) {
  if (!dice.chance(50)) return;
  step["for"] = dice.word({"20s", "200ms", "2s", "2m", "10m", "2h"});
  const std::string_view form = dice.name<fixtures::WaitForm>();
  if (form != "reset_time" || step["code"] != "plain_429") step["wait_as"] = form;
}

}  // namespace

Draft generate(io::Random& random, const runner::Traits& traits) {
  Dice dice(random);
  // A worker has more to get wrong.
  const bool of_relay = traits.kinds.size() > 1 ? !dice.chance(65) : traits.kinds.contains(Kind::relay);
  Draft draft = of_relay ? generate_relay_world(dice, traits) : generate_worker_world(dice, traits);
  draft.seed = static_cast<std::uint64_t>(dice.from(1, 999'999));
  return draft;
}

std::vector<scenario::Point> aimed_points(Kind kind, const runner::Traits& traits) {
  std::vector<scenario::Point> points;
  const auto add = [&](Party party, const std::vector<std::string_view>& operations) {
    for (const std::string_view operation : operations) {
      for (const Side side : {Side::before, Side::after}) {
        points.push_back({party, side, std::string(operation)});
      }
    }
  };
  add(Party::upstream, {"responses"});
  if (traits.is_simulated && kind == Kind::relay) add(Party::relay, transactions_of(kind));
  if (kind == Kind::relay) return points;
  add(Party::antigravity, {"StartCascade", "SendUserCascadeMessage", "GetCascadeTrajectory",
                           "GetCascadeTrajectorySteps", "CancelCascadeInvocation"});
  add(Party::codex, {"initialize", "thread/start", "thread/resume", "thread/read", "turn/start",
                     "turn/interrupt", "account/rateLimits/read"});
  add(Party::lark, {"token", "reply", "read", "list"});
  add(Party::pool, {"capacity"});
  if (traits.is_simulated) add(Party::worker, transactions_of(kind));
  return points;
}

Step refusal_in_stream(Dice& dice, std::string_view what) {
  const auto code = static_cast<ErrorCode>(dice.from(0, static_cast<int>(ErrorCode::rate_limit_error)));
  const auto shape = static_cast<fixtures::ErrorShape>(
      dice.from(1, static_cast<int>(fixtures::ErrorShape::error_then_failed)));
  Step step{{"do", "exhaust"}, {"what", what}, {"code", io::name_of(code)}, {"by", io::name_of(shape)}};
  if (dice.chance(60)) step["framing"] = dice.name<fixtures::Framing>();
  if (dice.chance(40)) step[dice.word({"after_output", "after_tool_call", "after_garbage"})] = true;
  if (shape >= fixtures::ErrorShape::response_failed && dice.chance(25)) {
    step["padding"] = dice.among<int>({4000, 70'000, 200'000});
  }
  add_wait(dice, step);
  return step;
}

Step refusal_by_status(Dice& dice, std::string_view what) {
  Step step{{"do", "exhaust"}, {"what", what}, {"code", dice.name<ErrorCode>()}};
  add_wait(dice, step);
  return step;
}

Step spoilt_answer(Dice& dice) {
  const std::string_view fault = dice.name<fixtures::AnswerFault>();
  Step step{{"do", "next_answer"}, {"will", fault}};
  if (is_silence(io::named<fixtures::AnswerFault>(fault).value()) && dice.chance(60)) {
    step["for"] = dice.word({"3s", "45s", "4m"});
  }
  if (dice.chance(20)) step["repeats"] = "never";
  return step;
}

Step broken_body(Dice& dice) {
  return {{"do", "break_body"},
          {"how", dice.name<fixtures::Breakage>()},
          {"after_bytes", dice.from(0, dice.among<int>({200, 800, 3000}))}};
}

Step clock_step(Dice& dice) {
  const std::string_view way = dice.word({"ahead", "back"});
  return {{"do", "set_clock"}, {way, dice.word({"5s", "2m", "90m"})}};
}

}  // namespace quotasim::explore
