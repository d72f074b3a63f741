#include "conformance/scenario/upstream_steps.hpp"

#include <fmt/core.h>

namespace quotasim::scenario {
namespace {

using fixtures::ErrorCode;
using fixtures::ErrorShape;
using recovery::io::Field;
using recovery::io::name_of;

ErrorCode read_code(const Field& step) {
  auto limit = history::Limit::quota;
  step.read("limit", limit);
  ErrorCode code = fixtures::usual_code_for(limit);
  step.read("code", code);
  if (step.find("limit") != nullptr && limit_of(code) != limit) {
    step["code"].fail(fmt::format(R"(this code is for the limit "{}")", name_of(limit_of(code))));
  }
  return code;
}

}  // namespace

fixtures::KeyFault read_key_fault(const Field& step) {
  fixtures::KeyFault fault{.code = read_code(step), .padding = read_padding(step)};
  step.read("by", fault.by);
  step.read("framing", fault.framing);
  step.read("after_output", fault.after_output);
  step.read("after_tool_call", fault.after_tool_call);
  step.read("after_garbage", fault.after_garbage);
  step.read("stays_open", fault.stays_open);
  step.read("for", fault.lasts);
  step.read("wait_as", fault.wait_as);

  for (const std::string_view key :
       {"framing", "after_output", "after_tool_call", "after_garbage", "padding"}) {
    if (fault.by == ErrorShape::status && step.find(key) != nullptr) {
      step[key].fail(R"(this is for an error inside a stream; say which in "by")");
    }
  }
  if (fault.by != ErrorShape::status && !can_come_in_a_stream(fault.code)) {
    step["by"].fail(fmt::format(R"("{}" comes only as a status)",
                                step[step.find("code") != nullptr ? "code" : "limit"].text()));
  }
  if (fault.padding > 0 && fault.by < ErrorShape::response_failed) {
    step["padding"].fail("only response.failed has padding");
  }
  if (fault.after_output && fault.after_tool_call) {
    step["after_tool_call"].fail(R"(give this or "after_output", and not both)");
  }
  if (!fault.lasts && step.find("wait_as") != nullptr) step["wait_as"].fail(R"(give the wait in "for")");
  if (fault.code == ErrorCode::plain_429 && fault.wait_as == fixtures::WaitForm::reset_time) {
    step["wait_as"].fail("a body of plain text has no place for a reset time");
  }
  return fault;
}

fixtures::AnswerScript read_answer_script(const Field& step) {
  fixtures::AnswerScript script{.fault = step["will"].choice<fixtures::AnswerFault>()};
  step.read("repeats", script.repeats);
  // A client that goes on after each call would never get to an end.
  if (script.fault == fixtures::AnswerFault::call_tool) {
    if (step.find("repeats") != nullptr && script.repeats != fixtures::Repeats::never) {
      step["repeats"].fail("a whole tool call never repeats");
    }
    script.repeats = fixtures::Repeats::never;
  }
  step.read("command", script.command);
  if (!script.command.empty() && script.fault != fixtures::AnswerFault::call_tool &&
      script.fault != fixtures::AnswerFault::call_tool_then_cut) {
    step["command"].fail("only a tool call has a command");
  }
  step.read("for", script.pause);
  if (script.pause && !is_silence(script.fault)) {
    step["for"].fail(R"(only "say_nothing", "start_late" and "stall" take time)");
  }
  return script;
}

fixtures::BodyBreak read_body_break(const Field& step) {
  const Field* call = step.find("call");
  return {.how = step["how"].choice<fixtures::Breakage>(),
          .after_bytes = static_cast<std::size_t>(step["after_bytes"].integer(0, 64 << 20)),
          .call = call != nullptr ? static_cast<int>(call->integer(1, 1'000'000)) : 1};
}

std::size_t read_padding(const Field& step) {
  const Field* padding = step.find("padding");
  return padding != nullptr ? static_cast<std::size_t>(padding->integer(0, 16 << 20)) : 0;
}

}  // namespace quotasim::scenario
