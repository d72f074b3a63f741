#pragma once

#include "recovery/clients/lark.hpp"
#include "recovery/worker/context.hpp"

namespace recovery::worker {

/// Takes a request's oldest pending reply as far as it can go. It counts as delivered once it is read back.
io::Task<> deliver(Context context, clients::lark::Client& lark, RequestId id);

}  // namespace recovery::worker
