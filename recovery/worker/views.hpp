#pragma once

#include "recovery/worker/store.hpp"

/// What the App shows of the store, as JSON.
namespace recovery::worker {

std::string show_request(Store& store, const Request& request);
/// It holds no content of any message. `limit` bounds its list of held requests.
std::string show_status(Store& store, std::int64_t limit);

}  // namespace recovery::worker
