#pragma once

#include <memory>

#include "recovery/relay/stream_observer.hpp"

/// For an upstream that compresses its answers, though it is asked not to.
namespace recovery::relay {

/// Whether it has a Content-Encoding, other than the one that means none.
bool is_compressed(const io::http::Response& response);

/// Shows `observer` what a gzip or deflate body stands for. It throws std::runtime_error at any other bytes.
std::unique_ptr<BodyObserver> behind_inflation(std::unique_ptr<BodyObserver> observer);

/// As much of such a body as can be read, up to about `limit` bytes.
std::string inflate_start(std::string_view body, std::size_t limit);

}  // namespace recovery::relay
