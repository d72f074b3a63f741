#pragma once

#include <functional>

#include "recovery/io/http_client.hpp"
#include "recovery/io/http_exchange.hpp"
#include "recovery/relay/key_pool.hpp"
#include "recovery/relay/stream_observer.hpp"

namespace recovery::relay {

using ObserverFactory = std::function<std::unique_ptr<BodyObserver>()>;

struct Upstream {
  io::Host host;
  io::http::Client& client;
  KeyPool& pool;
  const ObserverFactory& make_observer;
};

/// Answers one client request from upstream's `target`. It moves to another key only after a refusal by
/// status: any other failure may have had an effect, or has already shown the client part of an answer.
io::Task<> forward(const Upstream& upstream, io::http::Exchange& exchange, std::string target);

/// An error in the shape that OpenAI's clients read.
io::http::Response error_response(int status, std::string_view type, std::string_view code,
                                  std::string_view message);

}  // namespace recovery::relay
