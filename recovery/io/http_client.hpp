#pragma once

#include <vector>

#include "recovery/io/http_message.hpp"
#include "recovery/io/log.hpp"
#include "recovery/io/network.hpp"
#include "recovery/io/tls.hpp"
#include "recovery/io/url.hpp"

namespace recovery::io::http {

class Client;

/// One request on one open connection. Dropping it before the answer's end closes the connection.
class Call {
 public:
  Call(Client& client, std::unique_ptr<Stream> stream);
  Call(Call&&) noexcept = default;
  Call& operator=(Call&&) = delete;
  ~Call();

  /// Before `send`: whether the server has kept the connection open so far.
  bool is_open();
  /// Writes the request's first bytes before it first waits, and returns once the answer's head is in.
  Task<Result<>> send(const Request& request);
  /// Waits until `response().body` grows or the answer ends. A streaming caller empties the body in between.
  Task<Result<>> receive();
  /// Sends, and reads the whole answer.
  Task<Result<Response>> complete(const Request& request);

  Response& response() { return parser_.message(); }
  bool done() const { return parser_.done(); }
  std::optional<std::uint64_t> content_length() const { return parser_.content_length(); }

 private:
  Task<Result<>> read_more();

  Client& client_;
  std::unique_ptr<Stream> stream_;
  Parser<Response> parser_;
  std::string input_;
  /// Reported only after the bytes that came before it were handed over.
  Result<> syntax_;
  bool request_written_ = false;
};

/// Calls one service over kept-alive connections. It never sends a request twice, and follows no redirect.
class Client : Pinned {
 public:
  Client(Clock& clock, Network& network, Url url, Log& log = no_log());

  /// For a service that has another port after each start.
  void move_to(const Address& address);

  /// Fails as `refused`, whatever the cause, which goes to the log.
  Task<Result<Call>> open();
  Task<Result<Response>> fetch(Request request, Duration limit);

 private:
  friend class Call;

  struct Idle {
    std::unique_ptr<Stream> stream;
    Instant since;
  };

  Task<Tls::Secured> connect();
  Task<Result<Response>> open_and_complete(const Request& request);

  Clock& clock_;
  Network& network_;
  Url url_;
  std::optional<Tls> tls_;
  Trouble trouble_;
  std::vector<Idle> idle_;
};

}  // namespace recovery::io::http
