#pragma once

#include <memory>

#include "recovery/io/stream.hpp"

namespace boost::asio {
class io_context;
}

namespace recovery::io::real {

struct Reactor {
  boost::asio::io_context& context;
  Clock& clock;
};

/// Owns a file descriptor and waits for its readiness. Asio is never lent a buffer, so a waiting task
/// can be destroyed at any moment.
class Descriptor : Pinned {
 public:
  Descriptor(Reactor reactor, int number);
  ~Descriptor();

  int number() const { return number_; }
  Wait readable();
  Wait writable();
  void close();

 private:
  struct Shared;

  std::shared_ptr<Shared> shared_;
  int number_;
};

/// Takes over a connected socket.
std::unique_ptr<Stream> socket_stream(Reactor reactor, int socket);

}  // namespace recovery::io::real
