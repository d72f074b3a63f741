#pragma once

#include <memory>
#include <string>

#include "recovery/io/stream.hpp"

struct ssl_ctx_st;

namespace recovery::io {

/// The client's side of TLS 1.2 and later, over any stream. It always checks the server's chain and name.
class Tls {
 public:
  /// The error says in words why the server was not accepted.
  using Secured = std::expected<std::unique_ptr<Stream>, std::string>;

  /// Trusts only the authorities in that PEM file, or without one the system's. Throws std::runtime_error if
  /// the file holds none.
  explicit Tls(const std::string& ca_file);

  Task<Secured> secure(std::unique_ptr<Stream> plain, std::string host) const;

 private:
  std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)> context_;
};

}  // namespace recovery::io
