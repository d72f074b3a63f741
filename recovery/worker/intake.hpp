#pragma once

#include "recovery/clients/lark.hpp"
#include "recovery/worker/context.hpp"

/// The ways in which the outside changes the store. Each is durable when its task ends, and can be repeated.
namespace recovery::worker {

MessageKind kind_of_text(std::string_view text);
Message from_lark(const clients::lark::Message& message);

enum class Acceptance : std::uint8_t { stored, not_an_owner };

io::Task<Acceptance> accept(Context context, Message message);
io::Task<> accept_recall(Context context, RequestId id);
/// Fails if the policy names a revision, and that is no longer the current one.
io::Task<bool> accept_policy(Context context, Policy policy);

}  // namespace recovery::worker
