#pragma once

#include <vector>

#include "recovery/io/http_limits.hpp"
#include "recovery/io/id.hpp"
#include "recovery/io/secret.hpp"
#include "recovery/io/url.hpp"

namespace recovery::relay {

using KeyId = io::Id<struct KeyTag>;

struct Key {
  KeyId id;
  io::Secret secret;
};

struct Config {
  io::Address listen;
  io::Url upstream;
  /// In order of preference.
  std::vector<Key> keys;
  /// A consumer without a token is refused.
  io::Secret worker_token;
  io::Secret steward_token;
  io::http::Limits limits;
};

}  // namespace recovery::relay
