#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <mutex>
#include <stdexcept>

#include "recovery/io/race.hpp"
#include "recovery/io/real/parts.hpp"

namespace recovery::io::real {
namespace {

using namespace std::chrono_literals;
namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
using Executor = asio::io_context::executor_type;
using Resolver = asio::ip::basic_resolver<Tcp, Executor>;
using Endpoints = std::vector<Tcp::endpoint>;

/// The search for a name's addresses, which blocks and so has a thread. Its task may be cancelled meanwhile.
class Lookup : Pinned {
 public:
  Lookup(Reactor& reactor, int bell, asio::thread_pool& thread, const Address& address)
      : ended_(reactor, bell) {
    shared_->bell = bell;
    asio::post(thread, [wanted = std::weak_ptr(shared_), address] {
      if (wanted.expired()) return;
      asio::io_context unused;
      boost::system::error_code unknown;
      const auto found = Resolver(unused).resolve(address.host, std::to_string(address.port),
                                                  Resolver::numeric_service, unknown);
      const auto shared = wanted.lock();
      if (!shared) return;
      const std::scoped_lock lock(shared->mutex);
      shared->found.emplace(found.begin(), found.end());
      if (shared->bell) ring_bell(*shared->bell);
    });
  }
  ~Lookup() {
    const std::scoped_lock lock(shared_->mutex);
    shared_->bell.reset();
  }

  std::optional<Endpoints> found() const {
    const std::scoped_lock lock(shared_->mutex);
    return shared_->found;
  }
  Wait progress() { return ended_.readable(); }

 private:
  struct Shared {
    std::mutex mutex;
    std::optional<int> bell;
    std::optional<Endpoints> found;
  };

  Descriptor ended_;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

/// Asio's own would pass to a program that another thread starts at that moment.
int open_socket(const Tcp::endpoint& endpoint) {
  return ::socket(endpoint.protocol().family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

std::unique_ptr<Stream> tcp_stream(Reactor& reactor, int socket) {
  // Stream events are small, and each must leave at once.
  const int on = 1;
  ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return socket_stream(reactor, socket);
}

class TcpListener final : public Listener {
 public:
  TcpListener(Reactor& reactor, int socket, Address address)
      : reactor_(reactor), socket_(reactor, socket), address_(std::move(address)) {}
  // Closing alone would keep the port taken while a child that was just forked has a copy.
  ~TcpListener() override { ::shutdown(socket_.number(), SHUT_RDWR); }

  Address address() const override { return address_; }

  Task<std::unique_ptr<Stream>> accept() override {
    while (true) {
      const int accepted = ::accept4(socket_.number(), nullptr, nullptr, SOCK_CLOEXEC);
      if (accepted >= 0) co_return tcp_stream(reactor_, accepted);
      if (errno == EAGAIN) {
        co_await socket_.readable();
      } else {
        // Out of descriptors, most likely. No change of the socket will say when there are some again.
        co_await reactor_.clock().sleep(10ms);
      }
    }
  }

 private:
  Reactor& reactor_;
  Descriptor socket_;
  Address address_;
};

class TcpNetwork final : public Network {
 public:
  explicit TcpNetwork(Reactor& reactor) : reactor_(reactor) {}

  std::unique_ptr<Listener> listen(const Address& address) override try {
    asio::io_context unused;
    const Tcp::endpoint endpoint =
        *Resolver(unused).resolve(address.host, std::to_string(address.port), Resolver::passive).begin();
    const int socket = open_socket(endpoint);
    if (socket < 0) throw boost::system::system_error(errno, boost::system::system_category());
    asio::basic_socket_acceptor<Tcp, Executor> acceptor(unused, endpoint.protocol(), socket);
    acceptor.set_option(asio::socket_base::reuse_address(true));
    acceptor.bind(endpoint);
    acceptor.listen();
    Address bound{.host = address.host, .port = acceptor.local_endpoint().port()};
    return std::make_unique<TcpListener>(reactor_, acceptor.release(), std::move(bound));
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(
        fmt::format("cannot listen on {}:{}: {}", address.host, address.port, error.code().message()));
  }

  Task<Result<std::unique_ptr<Stream>>> connect(Address address) override {
    const Endpoints endpoints = co_await resolve(address);
    for (const Tcp::endpoint& endpoint : endpoints) {
      const int socket = open_socket(endpoint);
      if (socket < 0) continue;
      // Asked again, it says how the first call has fared.
      const auto try_to_connect = [&] {
        return ::connect(socket, endpoint.data(), static_cast<socklen_t>(endpoint.size())) == 0 ? 0 : errno;
      };
      int error = try_to_connect();
      std::unique_ptr<Stream> stream = tcp_stream(reactor_, socket);
      // An address that swallows packets, as IPv6 often does, must leave time for the next.
      const Duration limit = &endpoint == &endpoints.back() ? 24h : 3s;
      while (error == EINPROGRESS || error == EALREADY) {
        const bool in_time = co_await within(reactor_.clock(), limit, until_writable(*stream));
        error = in_time ? try_to_connect() : ETIMEDOUT;
      }
      if (error == 0) co_return stream;
    }
    co_return std::unexpected(Error::refused);
  }

 private:
  Task<Endpoints> resolve(const Address& address) {
    boost::system::error_code not_numeric;
    const asio::ip::address numeric = asio::ip::make_address(address.host, not_numeric);
    if (!not_numeric) co_return Endpoints(1, Tcp::endpoint(numeric, address.port));

    const int bell = open_bell();
    if (bell < 0) co_return Endpoints();
    if (!lookup_thread_) lookup_thread_.emplace(1);
    Lookup lookup(reactor_, bell, *lookup_thread_, address);
    while (!lookup.found()) co_await lookup.progress();
    co_return *lookup.found();
  }

  std::optional<asio::thread_pool> lookup_thread_;
  Reactor& reactor_;
};

}  // namespace

std::unique_ptr<Network> make_network(Reactor& reactor) { return std::make_unique<TcpNetwork>(reactor); }

}  // namespace recovery::io::real
