#include "recovery/worker/outcome.hpp"

#include <fmt/core.h>

#include "recovery/worker/metadata.hpp"

namespace recovery::worker {
namespace {

std::string notice_of(const Turn& turn, Channel channel) {
  const Failure failure = turn.failure.value();
  std::string_view cause = "the model's quota ran out";
  if (failure == Failure::error) cause = "the model reported an error";
  if (failure == Failure::interrupted) cause = "it was interrupted, and may have done part of the work";
  if (failure >= Failure::lost) cause = "its outcome is unknown, and it may have done part of the work";
  // Inside a thread, nothing but its text tells which message a notice is about.
  constexpr std::size_t reference_length = 6;
  const std::string& id = turn.request.text();
  const std::string reference =
      channel == Channel::lark ? " (…" + id.substr(id.size() - std::min(id.size(), reference_length)) + ")"
                               : "";
  return fmt::format("Attempt {} at this request{} failed: {}.", turn.attempt + 1, reference, cause);
}

void add_reply(const Context& context, const Message& to, ReplyKind kind, std::string_view text) {
  // The App reads its replies from the store, so for it there is nothing more to deliver.
  const bool by_lark = to.channel == Channel::lark;
  std::vector<std::string> parts(1, std::string(text));
  if (by_lark) parts = clients::lark::split_to_fit(text);
  for (std::string& part : parts) {
    context.store.save(Reply{.id = ReplyId(context.host.random.uuid()),
                             .request = to.id,
                             .kind = kind,
                             .text = std::move(part),
                             .state = by_lark ? ReplyState::pending : ReplyState::delivered,
                             .made_at = context.wall()});
  }
  if (by_lark) context.store.schedule_delivery(to.id, context.wall());
}

void queue_repair(const Context& context, Request request, std::string_view block) {
  Message& message = request.message;
  message.id = repair_id_for(message.id);
  message.kind = MessageKind::repair;
  // Lark holds no source for it, and gets no reply from it.
  message.channel = Channel::app;
  message.text = repair_prompt(block);
  request.state = RequestState::failed;
  request.hold.reset();
  context.store.add_request(request, context.wall());
  context.store.save(Turn{.request = message.id});
}

void record_answer(const Context& context, const Case& known, std::string_view answer) {
  const RequestId& id = known.message().id;
  const auto [prose, block] = split_answer(answer);
  context.store.update(id, RequestState::answered, std::nullopt, std::nullopt);
  add_reply(context, known.message(), ReplyKind::answer,
            prose.empty() ? "The model finished without any text." : prose);
  context.log(id, "is answered");
  if (!block) return;
  context.store.set_metadata(id, *block);
  if (!parses(*block) && known.policy->fallback == Fallback::flexible) {
    queue_repair(context, known.request, *block);
  }
}

void record_repair(const Context& context, const Planner& planner, const Case& known, const Answer* answer) {
  const auto block = answer != nullptr ? repaired_block(answer->text) : std::nullopt;
  if (answer != nullptr) {
    Session session = context.store.session(known.request.session);
    session.on_codex_under_revision = known.policy->revision;
    context.store.save(session);
  }
  if (!block) {
    planner.hold(known, Hold::not_recoverable);
    return;
  }
  context.store.set_metadata(origin_of(known.message().id), *block);
  context.store.update(known.message().id, RequestState::answered, std::nullopt, std::nullopt);
  context.log(origin_of(known.message().id), "has its metadata repaired");
}

}  // namespace

void record_outcome(const Context& context, const Planner& planner, Turn turn, const Outcome& outcome) {
  Store& store = context.store;
  if (std::holds_alternative<NeverStarted>(outcome)) {
    store.save(Turn{.request = turn.request, .attempt = turn.attempt});
    store.update(turn.request, RequestState::queued, std::nullopt, context.wall());
    // Not at once, or a Codex that dies at every start would be restarted in a tight loop.
    planner.hold(store.load(turn.request), Hold::readback_unavailable);
    return;
  }
  const Answer* answer = std::get_if<Answer>(&outcome);
  turn.state = answer != nullptr ? TurnState::completed : TurnState::failed;
  turn.ended_at = context.wall();
  if (answer == nullptr) turn.failure = std::get<Failure>(outcome);
  store.save(turn);

  const Case known = store.load(turn.request);
  if (turn.failure == Failure::never_seen) {
    // Should it come after all, its steps must not get among those of the next turn.
    Session session = store.session(known.request.session);
    session.cascade.clear();
    store.save(session);
  }
  if (const auto reason = withdrawal(known)) {
    planner.hold(known, *reason);
  } else if (known.is_repair()) {
    record_repair(context, planner, known, answer);
  } else if (answer != nullptr) {
    record_answer(context, known, answer->text);
  } else {
    store.update(turn.request, RequestState::failed, std::nullopt, context.wall());
    add_reply(context, known.message(), ReplyKind::notice, notice_of(turn, known.message().channel));
    context.log(turn.request, "failed: ", io::name_of(*turn.failure));
  }
}

}  // namespace recovery::worker
