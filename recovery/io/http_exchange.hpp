#pragma once

#include <functional>

#include "recovery/io/http_limits.hpp"
#include "recovery/io/http_message.hpp"

namespace recovery::io::http {

/// What a server takes in.
struct Admission {
  Limits limits;
  /// If set, it sees each request's head and may refuse it, so that a stranger's body is never stored.
  std::function<std::optional<Response>(const Request&)> screen;
};

enum class Dismissal : std::uint8_t { crowded, stopping };

/// What lasts from one request of a client to its next.
struct Connection {
  Connection(Clock& clock, Stream& accepted) : stream(accepted), dismissed(clock) {}

  Stream& stream;
  std::string input;
  bool was_answered = false;
  bool takes_more = true;
  std::optional<Dismissal> dismissal;
  Signal dismissed;
};

class Exchange;
using Handler = std::function<Task<>(Exchange&)>;

/// One request and the means to answer it. If the handler returns before the answer is whole, the
/// connection is cut in a way that no client can take for a tidy end.
class Exchange : Pinned {
 public:
  Exchange(Clock& clock, Connection& connection, const Admission& admission);

  Request& request() { return parser_.message(); }
  /// A client that has left is no error.
  Task<> respond(Response response);

  // A streamed answer is queued in parts and flushed, so that what is ready together leaves in one write.
  void begin(int status, Headers headers, std::optional<std::uint64_t> length = std::nullopt);
  void append(std::string_view bytes);
  void finish();
  Task<Result<>> flush();

  /// Breaks the connection at once. What was flushed may be lost.
  void reset() { stream_.reset(); }

  Task<> until_client_leaves();

  // These are for the server.
  /// Reads the request. False if none came, or it was refused.
  Task<bool> receive();
  /// Says whether the connection can carry another request.
  Task<bool> answer(const Handler& handler);

 private:
  enum class Framing : std::uint8_t { length, chunks, end_of_connection };

  Task<Result<>> read_request(std::optional<Response>& refusal);
  Task<> until_dismissed(Instant deadline);
  std::optional<Response> refusal_for(Error error);
  Task<> refuse(Response refusal);

  Clock& clock_;
  Connection& connection_;
  Stream& stream_;
  const Admission& admission_;
  Parser<Request> parser_;
  std::string output_;
  Framing framing_ = Framing::length;
  bool has_begun_ = false;
  bool reusable_ = false;
  bool finished_ = false;
};

}  // namespace recovery::io::http
