#include "recovery/io/http_exchange.hpp"

#include <fmt/core.h>

#include "recovery/io/race.hpp"

namespace recovery::io::http {
namespace {

using namespace std::chrono_literals;

constexpr Duration linger_limit = 2s;

Task<> discard_input(Stream& stream) {
  std::string discarded;
  for (Result<> got; got; discarded.clear()) got = co_await stream.read(discarded);
}

/// The message is one of our own, and needs no escaping.
Response refusal_saying(int status, std::string_view message) {
  Response response = json_response(status, fmt::format(R"({{"error":{{"message":"{}"}}}})", message));
  if (status == 503) response.headers.add("Retry-After", "1");
  return response;
}

}  // namespace

Exchange::Exchange(Clock& clock, Connection& connection, const Admission& admission)
    : clock_(clock),
      connection_(connection),
      stream_(connection.stream),
      admission_(admission),
      parser_(admission.limits.body_bytes) {}

Task<bool> Exchange::receive() {
  std::optional<Response> refusal;
  Result<> read = co_await read_request(refusal);
  if (read && connection_.dismissal) read = std::unexpected(Error::timed_out);
  if (!read) refusal = refusal_for(read.error());
  if (refusal) co_await refuse(std::move(*refusal));
  co_return read && !refusal;
}

Task<bool> Exchange::answer(const Handler& handler) {
  reusable_ = parser_.keep_alive() && !parser_.is_http_1_0();
  connection_.was_answered = true;
  co_await handler(*this);
  const bool whole = finished_ && output_.empty();
  if (!whole && framing_ == Framing::end_of_connection) stream_.reset();
  const bool goes_on = whole && reusable_ && connection_.takes_more;
  co_return goes_on;
}

Task<Result<>> Exchange::read_request(std::optional<Response>& refusal) {
  for (Instant deadline = clock_.now() + admission_.limits.idle;;) {
    has_begun_ = has_begun_ || !connection_.input.empty();
    const bool had_head = parser_.head_done();
    const Result<> parsed = parser_.consume(connection_.input);
    const bool head_is_new = parsed && !had_head && parser_.head_done();
    if (head_is_new && admission_.screen) refusal = admission_.screen(request());
    if (!parsed || refusal || parser_.done()) co_return parsed;
    if (head_is_new && request().headers.lists("Expect", "100-continue")) {
      append_response_head(output_, 100, Headers());
      std::ignore = co_await flush();
    }
    if (parser_.head_done()) deadline = clock_.now() + admission_.limits.idle;
    const auto got = co_await unless(until_dismissed(deadline), stream_.read(connection_.input));
    if (!got) co_return std::unexpected(Error::timed_out);
    if (!*got) co_return *got;
  }
}

Task<> Exchange::until_dismissed(Instant deadline) {
  if (!connection_.dismissal) co_await connection_.dismissed.wait(deadline);
}

std::optional<Response> Exchange::refusal_for(Error error) {
  const Limits& limits = admission_.limits;
  if (error == Error::malformed) return refusal_saying(400, "The request is not valid HTTP/1.1.");
  if (error == Error::body_too_large) {
    return refusal_saying(413, fmt::format("The request's body is over {} bytes.", limits.body_bytes));
  }
  if (error == Error::too_large) {
    return refusal_saying(431, fmt::format("The request's head is over {} bytes.", head_limit));
  }
  // A client expects its idle connection to be closed one day, and expects no word of it.
  if (error != Error::timed_out || (connection_.was_answered && !has_begun_)) return std::nullopt;
  if (connection_.dismissal == Dismissal::stopping) return refusal_saying(503, "The server is stopping.");
  if (connection_.dismissal == Dismissal::crowded) {
    return refusal_saying(503, fmt::format("The server has {} connections already.", limits.connections));
  }
  return refusal_saying(408, fmt::format("The request did not come within {} s.",
                                         std::chrono::duration<double>(limits.idle).count()));
}

Task<> Exchange::refuse(Response refusal) {
  co_await respond(std::move(refusal));
  // Closing with unread input would reset the connection, and the client could lose the refusal.
  stream_.close_output();
  co_await within(clock_, linger_limit, discard_input(stream_));
}

Task<> Exchange::respond(Response response) {
  begin(response.status, std::move(response.headers), response.body.size());
  append(response.body);
  finish();
  std::ignore = co_await flush();
}

void Exchange::begin(int status, Headers headers, std::optional<std::uint64_t> length) {
  if (status == 204 || status == 304) {
    framing_ = Framing::length;
  } else if (length) {
    headers.add("Content-Length", std::to_string(*length));
  } else if (parser_.is_http_1_0()) {
    framing_ = Framing::end_of_connection;
  } else {
    framing_ = Framing::chunks;
    headers.add("Transfer-Encoding", "chunked");
  }
  if (headers["Date"].empty()) headers.add("Date", to_http_date(clock_.wall()));
  if (!reusable_ || !connection_.takes_more) headers.add("Connection", "close");
  append_response_head(output_, status, headers);
}

void Exchange::append(std::string_view bytes) {
  if (request().method == "HEAD") return;
  if (framing_ == Framing::chunks) {
    append_chunk(output_, bytes);
  } else {
    output_ += bytes;
  }
}

void Exchange::finish() {
  if (framing_ == Framing::chunks && request().method != "HEAD") append_last_chunk(output_);
  finished_ = true;
}

Task<Result<>> Exchange::flush() {
  for (std::string_view rest = output_; !rest.empty();) {
    const Result<std::size_t> taken = stream_.try_write(rest);
    rest.remove_prefix(taken.value_or(0));
    if (taken) continue;
    if (taken.error() != Error::would_block) co_return std::unexpected(taken.error());
    const bool is_reading = co_await within(clock_, admission_.limits.idle, until_writable(stream_));
    if (!is_reading) co_return std::unexpected(Error::timed_out);
  }
  release(output_);
  co_return Result<>();
}

Task<> Exchange::until_client_leaves() {
  // A client may send its next request early. Keep that, but only so much of it.
  while (connection_.input.size() < head_limit) {
    const Result<> got = co_await stream_.read(connection_.input);
    if (!got) co_return;
  }
  co_await std::suspend_always();
}

}  // namespace recovery::io::http
