#include "recovery/io/http_client.hpp"

#include "recovery/io/race.hpp"

namespace recovery::io::http {
namespace {

using namespace std::chrono_literals;

/// Shorter than common servers keep an idle connection: a request that crossed their close would have an
/// unknown effect, and could not be sent again.
constexpr Duration reuse_limit = 4s;
constexpr Duration connect_limit = 10s;
constexpr std::size_t whole_body_limit = std::size_t{256} << 20U;
/// A body up to this size is copied behind its head, to leave in the same packet.
constexpr std::size_t small_body = std::size_t{64} * 1024;

}  // namespace

Call::Call(Client& client, std::unique_ptr<Stream> stream)
    : client_(client), stream_(std::move(stream)), parser_(std::nullopt) {}

Call::~Call() {
  if (stream_ && request_written_ && parser_.done() && parser_.keep_alive() && input_.empty()) {
    client_.idle_.push_back({.stream = std::move(stream_), .since = client_.clock_.now()});
  }
}

bool Call::is_open() { return stream_->try_read(input_) == std::unexpected(Error::would_block); }

Task<Result<>> Call::send(const Request& request) {
  Headers headers = request.headers;
  headers.set("Host", client_.url_.authority());
  if (request.method != "GET") headers.set("Content-Length", std::to_string(request.body.size()));
  std::string start;
  append_request_head(start, request.method, client_.url_.prefix + request.target, headers);
  std::string_view rest = request.body;
  if (rest.size() <= small_body) start += std::exchange(rest, "");

  Result<> written = co_await stream_->write(start);
  if (written) written = co_await stream_->write(rest);
  request_written_ = written.has_value();

  // Read even if writing failed: a server may refuse a request without taking all of it.
  while (!parser_.head_done() || response().status / 100 == 1) {
    if (parser_.head_done()) {
      parser_ = Parser<Response>(std::nullopt);
      syntax_ = parser_.consume(input_);
      continue;
    }
    const Result<> got = co_await read_more();
    if (!got) co_return got;
  }
  co_return Result<>();
}

Task<Result<>> Call::read_more() {
  if (!syntax_) co_return syntax_;
  const Result<> got = co_await stream_->read(input_);
  if (!got) co_return got.error() == Error::closed ? parser_.end_of_input() : got;
  syntax_ = parser_.consume(input_);
  co_return got;
}

Task<Result<>> Call::receive() {
  const std::size_t had = response().body.size();
  while (!done() && response().body.size() == had) {
    const Result<> got = co_await read_more();
    if (!got) co_return got;
  }
  co_return Result<>();
}

Task<Result<Response>> Call::complete(const Request& request) {
  Result<> progress = co_await send(request);
  while (progress && !done()) {
    if (response().body.size() > whole_body_limit) co_return std::unexpected(Error::body_too_large);
    progress = co_await receive();
  }
  if (!progress) co_return std::unexpected(progress.error());
  co_return std::move(response());
}

Client::Client(Clock& clock, Network& network, Url url, Log& log)
    : clock_(clock), network_(network), url_(std::move(url)), trouble_(log) {
  if (url_.secure) tls_.emplace(url_.ca_file);
}

Task<Result<Call>> Client::open() {
  const Instant oldest = clock_.now() - reuse_limit;
  if (!idle_.empty() && idle_.front().since < oldest) {
    std::erase_if(idle_, [&](const Idle& idle) { return idle.since < oldest; });
  }
  while (!idle_.empty()) {
    Call call(*this, std::move(idle_.back().stream));
    idle_.pop_back();
    if (call.is_open()) co_return call;
  }
  auto in_time = co_await within(clock_, connect_limit, connect());
  Tls::Secured stream = std::move(in_time).value_or(std::unexpected("it takes no connection in time"));
  if (!stream) {
    trouble_.report(url_.text() + " cannot be used: " + stream.error());
    co_return std::unexpected(Error::refused);
  }
  trouble_.clear();
  co_return Call(*this, std::move(*stream));
}

Task<Tls::Secured> Client::connect() {
  auto plain = co_await network_.connect(url_.address);
  if (!plain) co_return std::unexpected("its name is unknown, or nothing listens there");
  if (!tls_) co_return std::move(*plain);
  co_return co_await tls_->secure(std::move(*plain), url_.address.host);
}

void Client::move_to(const Address& address) {
  url_.address = address;
  idle_.clear();
}

Task<Result<Response>> Client::fetch(Request request, Duration limit) {
  auto response = co_await within(clock_, limit, open_and_complete(request));
  if (!response) co_return std::unexpected(Error::timed_out);
  co_return std::move(*response);
}

Task<Result<Response>> Client::open_and_complete(const Request& request) {
  Result<Call> call = co_await open();
  if (!call) co_return std::unexpected(call.error());
  co_return co_await call->complete(request);
}

}  // namespace recovery::io::http
