#pragma once

#include <functional>

#include "recovery/io/http_message.hpp"
#include "recovery/io/network.hpp"

namespace recovery::io::http {

/// What a server takes in.
struct Admission {
  /// A request with a larger body gets 413.
  std::uint64_t body_limit = 0;
  /// If set, it sees each request's head and may refuse it, so that a stranger's body is never stored.
  std::function<std::optional<Response>(const Request&)> screen;
};

/// One request and the means to answer it. If the handler returns before the answer is whole, the
/// connection is cut in a way that no client can take for a tidy end.
class Exchange : Pinned {
 public:
  Exchange(Clock& clock, Stream& stream, std::string& input, const Admission& admission);

  Request& request() { return parser_.message(); }
  Task<Result<>> respond(Response response);

  // A streamed answer is queued in parts and flushed, so that what is ready together leaves in one write.
  void begin(int status, Headers headers, std::optional<std::uint64_t> length = std::nullopt);
  void append(std::string_view bytes);
  void finish();
  Task<Result<>> flush();

  /// Breaks the connection at once. What was flushed may be lost.
  void reset() { stream_.reset(); }

  Task<> until_client_leaves();

  /// Reads a request, has it handled, and says whether the connection can carry another.
  Task<bool> run(const std::function<Task<>(Exchange&)>& handler);

 private:
  enum class Framing : std::uint8_t { length, chunks, end_of_connection };

  Task<Result<>> read_request(std::optional<Response>& refusal);
  Response refusal_for(Error error);
  Task<> refuse(Response refusal);

  Clock& clock_;
  Stream& stream_;
  std::string& input_;
  const Admission& admission_;
  Parser<Request> parser_;
  std::string output_;
  Framing framing_ = Framing::length;
  bool reusable_ = false;
  bool finished_ = false;
};

using Handler = std::function<Task<>(Exchange&)>;

/// Serves every connection until cancelled.
Task<> serve(Clock& clock, Listener& listener, Admission admission, Handler handler);

}  // namespace recovery::io::http
