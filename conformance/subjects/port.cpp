#include "conformance/subjects/port.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <random>
#include <stdexcept>

namespace quotasim::subjects {
namespace {

/// Binds a name without a file, which like a port belongs to one network namespace and goes with its holder.
/// Gives -1 if another has it.
int claim(std::uint16_t port) {
  sockaddr_un name{.sun_family = AF_UNIX};
  fmt::format_to(&name.sun_path[1], "quotasim-port-{}", port);
  const int socket = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (::bind(socket, reinterpret_cast<const sockaddr*>(&name), sizeof name) == 0) return socket;
  ::close(socket);
  return -1;
}

bool is_free(std::uint16_t port) {
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int socket = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool bound = ::bind(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  // A fork in another thread can keep a copy open for a moment, which must not keep a listener out.
  const int on = 1;
  ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  ::close(socket);
  return bound;
}

}  // namespace

ReservedPort::ReservedPort() {
  std::random_device random;
  for (int tries = 0; tries < 1000; ++tries) {
    number_ = std::uniform_int_distribution<std::uint16_t>(12'000, 32'000)(random);
    claim_ = claim(number_);
    if (claim_ >= 0 && is_free(number_)) return;
    ::close(claim_);
  }
  throw std::runtime_error("no loopback port is free");
}

ReservedPort::~ReservedPort() { ::close(claim_); }

}  // namespace quotasim::subjects
