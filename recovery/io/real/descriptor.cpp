#include "recovery/io/real/descriptor.hpp"

#include <sys/socket.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <utility>

namespace recovery::io::real {

namespace asio = boost::asio;

/// Outlives its Descriptor until Asio has called every handler that it was given.
struct Descriptor::Shared : std::enable_shared_from_this<Shared> {
  struct Direction {
    Signal ready;
    bool asked = false;
  };

  Shared(Reactor reactor, int number)
      : descriptor(reactor.context, number),
        reading{.ready = Signal(reactor.clock)},
        writing{.ready = Signal(reactor.clock)} {}

  Wait wait(Direction& direction, asio::posix::descriptor_base::wait_type type) {
    if (!std::exchange(direction.asked, true)) {
      descriptor.async_wait(type, [self = shared_from_this(), &direction](boost::system::error_code) {
        direction.asked = false;
        direction.ready.notify();
      });
    }
    return direction.ready.wait();
  }

  asio::posix::basic_stream_descriptor<asio::io_context::executor_type> descriptor;
  Direction reading;
  Direction writing;
};

Descriptor::Descriptor(Reactor reactor, int number)
    : shared_(std::make_shared<Shared>(reactor, number)), number_(number) {}

Descriptor::~Descriptor() { close(); }

Wait Descriptor::readable() {
  return shared_->wait(shared_->reading, asio::posix::descriptor_base::wait_read);
}

Wait Descriptor::writable() {
  return shared_->wait(shared_->writing, asio::posix::descriptor_base::wait_write);
}

void Descriptor::close() {
  boost::system::error_code ignored;
  std::ignore = shared_->descriptor.close(ignored);
  number_ = -1;
}

namespace {

class SocketStream final : public Stream {
 public:
  SocketStream(Reactor reactor, int socket) : clock_(reactor.clock), socket_(reactor, socket) {}

  Result<> try_read(std::string& buffer) override {
    // A peer that always has more would otherwise keep every other task waiting.
    if (++reads_in_a_row_ > fair_reads) return std::unexpected(Error::would_block);
    // One buffer serves all streams, so that an idle stream costs no memory.
    thread_local std::array<char, std::size_t{32} * 1024> scratch;
    const ssize_t count = ::recv(socket_.number(), scratch.data(), scratch.size(), MSG_DONTWAIT);
    seems_drained_ = count > 0 ? std::cmp_less(count, scratch.size()) : count < 0 && errno == EAGAIN;
    if (count <= 0) reads_in_a_row_ = 0;
    if (count <= 0) return std::unexpected(count == 0 ? Error::closed : last_error());
    buffer.append(scratch.data(), static_cast<std::size_t>(count));
    return {};
  }

  Result<std::size_t> try_write(std::string_view bytes) override {
    const ssize_t count = ::send(socket_.number(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0) return std::unexpected(last_error());
    return static_cast<std::size_t>(count);
  }

  // Asio asks the kernel anew at each wait, so it also reports bytes that came before it.
  bool seems_drained() const override { return seems_drained_; }

  Wait readable() override {
    if (std::exchange(reads_in_a_row_, 0) > fair_reads) return clock_.yield();
    return socket_.readable();
  }
  Wait writable() override { return socket_.writable(); }
  void close_output() override { ::shutdown(socket_.number(), SHUT_WR); }

  void reset() override {
    const linger none{.l_onoff = 1, .l_linger = 0};
    ::setsockopt(socket_.number(), SOL_SOCKET, SO_LINGER, &none, sizeof none);
    socket_.close();
  }

 private:
  static constexpr int fair_reads = 16;

  static Error last_error() { return errno == EAGAIN || errno == EINTR ? Error::would_block : Error::reset; }

  Clock& clock_;
  Descriptor socket_;
  int reads_in_a_row_ = 0;
  bool seems_drained_ = false;
};

}  // namespace

std::unique_ptr<Stream> socket_stream(Reactor reactor, int socket) {
  return std::make_unique<SocketStream>(reactor, socket);
}

}  // namespace recovery::io::real
