#include <sys/socket.h>

#include <array>
#include <utility>

#include "recovery/io/real/parts.hpp"

namespace recovery::io::real {
namespace {

class SocketStream final : public Stream {
 public:
  SocketStream(Reactor& reactor, int socket) : clock_(reactor.clock()), socket_(reactor, socket) {}

  Result<> try_read(std::string& buffer) override {
    // A peer that always has more would otherwise keep every other task waiting.
    if (++reads_in_a_row_ > fair_reads && !socket_.has_ended()) return std::unexpected(Error::would_block);
    // One buffer serves all streams, so that an idle stream costs no memory.
    thread_local std::array<char, std::size_t{32} * 1024> scratch;
    const ssize_t count = ::recv(socket_.number(), scratch.data(), scratch.size(), MSG_DONTWAIT);
    if (count > 0 ? std::cmp_less(count, scratch.size()) : count < 0 && errno == EAGAIN) {
      socket_.mark_drained();
    }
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

  bool seems_drained() const override { return socket_.is_drained(); }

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
};

}  // namespace

std::unique_ptr<Stream> socket_stream(Reactor& reactor, int socket) {
  return std::make_unique<SocketStream>(reactor, socket);
}

}  // namespace recovery::io::real
