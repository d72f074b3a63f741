#include "recovery/io/http_server.hpp"

#include "recovery/io/race.hpp"
#include "recovery/io/task_group.hpp"

namespace recovery::io::http {
namespace {

using namespace std::chrono_literals;

/// Longer than common clients keep an idle connection, so that they are the ones to close it.
constexpr Duration silence_limit = 120s;
constexpr Duration linger_limit = 2s;

Task<> discard_input(Stream& stream) {
  std::string discarded;
  for (Result<> got; got; discarded.clear()) got = co_await stream.read(discarded);
}

Task<> serve_connection(Clock& clock, std::unique_ptr<Stream> stream, const Admission& admission,
                        const Handler& handler) {
  std::string input;
  for (bool reusable = true; reusable;) {
    Exchange exchange(clock, *stream, input, admission);
    reusable = co_await exchange.run(handler);
  }
}

}  // namespace

Exchange::Exchange(Clock& clock, Stream& stream, std::string& input, const Admission& admission)
    : clock_(clock), stream_(stream), input_(input), admission_(admission), parser_(admission.body_limit) {}

Task<bool> Exchange::run(const Handler& handler) {
  std::optional<Response> refusal;
  const Result<> read = co_await read_request(refusal);
  if (!read && (read.error() == Error::malformed || read.error() == Error::too_large)) {
    refusal = refusal_for(read.error());
  }
  if (refusal) co_await refuse(std::move(*refusal));
  if (refusal || !read) co_return false;
  reusable_ = parser_.keep_alive() && !parser_.is_http_1_0();
  co_await handler(*this);
  const bool whole = finished_ && output_.empty();
  if (!whole && framing_ == Framing::end_of_connection) stream_.reset();
  co_return whole&& reusable_;
}

Task<Result<>> Exchange::read_request(std::optional<Response>& refusal) {
  while (true) {
    const bool had_head = parser_.head_done();
    const Result<> parsed = parser_.consume(input_);
    const bool head_is_new = parsed && !had_head && parser_.head_done();
    if (head_is_new && admission_.screen) refusal = admission_.screen(request());
    if (!parsed || refusal || parser_.done()) co_return parsed;
    if (head_is_new && request().headers.lists("Expect", "100-continue")) {
      append_response_head(output_, 100, Headers());
      co_await flush();
    }
    const auto got = co_await within(clock_, silence_limit, stream_.read(input_));
    if (!got) co_return std::unexpected(Error::timed_out);
    if (!*got) co_return *got;
  }
}

Response Exchange::refusal_for(Error error) {
  if (error == Error::malformed) {
    return json_response(400, R"({"error":{"message":"The request is not valid HTTP/1.1."}})");
  }
  const bool body_too_large = parser_.head_done() || !request().headers["Content-Length"].empty();
  return json_response(body_too_large ? 413 : 431, R"({"error":{"message":"The request is too large."}})");
}

Task<> Exchange::refuse(Response refusal) {
  co_await respond(std::move(refusal));
  // Closing with unread input would reset the connection, and the client could lose the refusal.
  stream_.close_output();
  co_await within(clock_, linger_limit, discard_input(stream_));
}

Task<Result<>> Exchange::respond(Response response) {
  begin(response.status, std::move(response.headers), response.body.size());
  append(response.body);
  finish();
  return flush();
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
  if (!reusable_) headers.add("Connection", "close");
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
  const Result<> written = co_await stream_.write(output_);
  if (written) output_.clear();
  co_return written;
}

Task<> Exchange::until_client_leaves() {
  // A client may send its next request early. Keep that, but only so much of it.
  while (input_.size() < head_limit) {
    const Result<> got = co_await stream_.read(input_);
    if (!got) co_return;
  }
  co_await std::suspend_always();
}

Task<> serve(Clock& clock, Listener& listener, Admission admission, Handler handler) {
  TaskGroup connections(clock);
  while (true) {
    std::unique_ptr<Stream> stream = co_await listener.accept();
    connections.spawn(serve_connection(clock, std::move(stream), admission, handler));
  }
}

}  // namespace recovery::io::http
