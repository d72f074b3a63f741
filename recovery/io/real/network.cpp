#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <stdexcept>

#include "recovery/io/real/parts.hpp"

namespace recovery::io::real {
namespace {

using namespace std::chrono_literals;
namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
using Executor = asio::io_context::executor_type;
using Resolver = asio::ip::basic_resolver<Tcp, Executor>;

/// Where a handler leaves its outcome, for a task that may have been cancelled meanwhile.
template <class T>
struct Mailbox {
  explicit Mailbox(Clock& clock) : filled(clock) {}

  void fill(T outcome) {
    value = std::move(outcome);
    filled.notify();
  }

  std::optional<T> value;
  Signal filled;
};

std::unique_ptr<Stream> tcp_stream(Reactor reactor, int socket) {
  // Stream events are small, and each must leave at once.
  const int on = 1;
  ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return socket_stream(reactor, socket);
}

class TcpListener final : public Listener {
 public:
  TcpListener(Reactor reactor, int socket, Address address)
      : reactor_(reactor), socket_(reactor, socket), address_(std::move(address)) {}

  Address address() const override { return address_; }

  Task<std::unique_ptr<Stream>> accept() override {
    while (true) {
      const int accepted = ::accept4(socket_.number(), nullptr, nullptr, SOCK_CLOEXEC);
      if (accepted >= 0) co_return tcp_stream(reactor_, accepted);
      if (errno == EAGAIN) {
        co_await socket_.readable();
      } else {
        // Out of descriptors, most likely. The socket stays readable, so waiting on it would spin.
        co_await reactor_.clock.sleep(10ms);
      }
    }
  }

 private:
  Reactor reactor_;
  Descriptor socket_;
  Address address_;
};

class TcpNetwork final : public Network {
 public:
  explicit TcpNetwork(Reactor reactor) : reactor_(reactor) {}

  std::unique_ptr<Listener> listen(const Address& address) override try {
    const Tcp::endpoint endpoint =
        *Resolver(reactor_.context)
             .resolve(address.host, std::to_string(address.port), Resolver::passive)
             .begin();
    asio::basic_socket_acceptor<Tcp, Executor> acceptor(reactor_.context, endpoint);
    acceptor.native_non_blocking(true);
    ::fcntl(acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
    Address bound{.host = address.host, .port = acceptor.local_endpoint().port()};
    return std::make_unique<TcpListener>(reactor_, acceptor.release(), std::move(bound));
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(
        fmt::format("cannot listen on {}:{}: {}", address.host, address.port, error.code().message()));
  }

  Task<Result<std::unique_ptr<Stream>>> connect(Address address) override {
    const std::vector<Tcp::endpoint> endpoints = co_await resolve(address);
    for (const Tcp::endpoint& endpoint : endpoints) {
      const auto connected = std::make_shared<Mailbox<bool>>(reactor_.clock);
      asio::basic_stream_socket<Tcp, Executor> socket(reactor_.context);
      socket.async_connect(endpoint,
                           [connected](boost::system::error_code error) { connected->fill(!error); });
      ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
      // An address that swallows packets, as IPv6 often does, must leave time for the next.
      const Instant deadline = &endpoint == &endpoints.back() ? never : reactor_.clock.now() + 3s;
      while (!connected->value && reactor_.clock.now() < deadline) co_await connected->filled.wait(deadline);
      if (connected->value == true) co_return tcp_stream(reactor_, socket.release());
    }
    co_return std::unexpected(Error::refused);
  }

 private:
  Task<std::vector<Tcp::endpoint>> resolve(const Address& address) {
    using Endpoints = std::vector<Tcp::endpoint>;
    boost::system::error_code not_numeric;
    const asio::ip::address numeric = asio::ip::make_address(address.host, not_numeric);
    if (!not_numeric) co_return Endpoints(1, Tcp::endpoint(numeric, address.port));

    const auto resolved = std::make_shared<Mailbox<Endpoints>>(reactor_.clock);
    Resolver resolver(reactor_.context);
    resolver.async_resolve(address.host, std::to_string(address.port), Resolver::numeric_service,
                           [resolved](boost::system::error_code, const Resolver::results_type& results) {
                             resolved->fill(Endpoints(results.begin(), results.end()));
                           });
    while (!resolved->value) co_await resolved->filled.wait();
    co_return std::move(*resolved->value);
  }

  Reactor reactor_;
};

}  // namespace

std::unique_ptr<Network> make_network(Reactor reactor) { return std::make_unique<TcpNetwork>(reactor); }

}  // namespace recovery::io::real
