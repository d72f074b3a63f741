#include "recovery/io/http_message.hpp"

#include <algorithm>
#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/chunk_encode.hpp>
#include <boost/beast/http/fields.hpp>
#include <stdexcept>

namespace recovery::io::http {
namespace {

namespace beast = boost::beast;

template <class Buffers>
void append_buffers(std::string& output, const Buffers& buffers) {
  for (const auto buffer : beast::buffers_range_ref(buffers)) {
    output.append(static_cast<const char*>(buffer.data()), buffer.size());
  }
}

/// Beast keeps a message's start line with its fields, behind protected setters.
class Head : public beast::http::fields {
 public:
  explicit Head(const Headers& headers) {
    for (const Header& header : headers) {
      if (!header.well_formed()) throw std::invalid_argument("a header holds bytes that HTTP forbids");
      insert(header.name, header.value);
    }
  }
  using beast::http::fields::set_target_impl;
};

constexpr unsigned http_1_1 = 11;

}  // namespace

bool Header::is(std::string_view other_name) const {
  return name.size() == other_name.size() && beast::iequals(name, other_name);
}

bool Header::well_formed() const {
  const auto is_control = [](unsigned char byte) { return (byte < ' ' && byte != '\t') || byte == 0x7f; };
  // Beast throws on a name or value near 64 KiB.
  constexpr std::size_t size_limit = 65'000;
  const auto is_no_letter = [](unsigned char byte) { return byte <= ' ' || byte == ':' || byte == 0x7f; };
  return !name.empty() && name.size() + value.size() <= size_limit &&
         std::ranges::none_of(name, is_no_letter) && std::ranges::none_of(value, is_control);
}

std::string_view Headers::operator[](std::string_view name) const {
  const auto found = std::ranges::find_if(headers_, [&](const Header& header) { return header.is(name); });
  return found != headers_.end() ? std::string_view(found->value) : std::string_view();
}

bool Headers::lists(std::string_view name, std::string_view token) const {
  return beast::http::token_list((*this)[name]).exists(token);
}

void Headers::add(std::string_view name, std::string_view value) {
  constexpr std::size_t usual_count = 8;
  if (headers_.empty()) headers_.reserve(usual_count);
  headers_.push_back({.name = std::string(name), .value = std::string(value)});
}

void Headers::set(std::string_view name, std::string_view value) {
  std::erase_if(headers_, [&](const Header& header) { return header.is(name); });
  add(name, value);
}

std::string_view Request::bearer_token() const {
  constexpr std::string_view scheme = "Bearer ";
  const std::string_view value = headers["Authorization"];
  return beast::iequals(value.substr(0, scheme.size()), scheme) ? value.substr(scheme.size()) : "";
}

Request get_request(std::string target) { return {.method = "GET", .target = std::move(target)}; }

Request json_request(std::string_view method, std::string target, std::string body) {
  Request request{.method = std::string(method), .target = std::move(target), .body = std::move(body)};
  request.headers.add("Content-Type", "application/json");
  return request;
}

Response json_response(int status, std::string body) {
  Response response{.status = status, .body = std::move(body)};
  response.headers.add("Content-Type", "application/json");
  return response;
}

template <class Message>
class Parser<Message>::Beast final : public beast::http::basic_parser<std::is_same_v<Message, Request>> {
 public:
  Message message;
  int version = 0;
  std::size_t head_size = 0;

 private:
  using Text = beast::string_view;
  using Code = beast::error_code;

  void on_request_impl(beast::http::verb /*verb*/, Text method, Text target, int http_version,
                       Code& /*error*/) override {
    version = http_version;
    if constexpr (std::is_same_v<Message, Request>) {
      message.method = method;
      message.target = target;
    }
  }
  void on_response_impl(int status, Text /*reason*/, int http_version, Code& /*error*/) override {
    version = http_version;
    if constexpr (std::is_same_v<Message, Response>) message.status = status;
  }
  void on_field_impl(beast::http::field /*field*/, Text name, Text value, Code& /*error*/) override {
    // Trailers come after the head was judged, so they must not join it.
    if (!head_ended_) message.headers.add(name, value);
  }
  void on_header_impl(Code& /*error*/) override { head_ended_ = true; }
  std::size_t on_body_impl(Text bytes, Code& /*error*/) override {
    message.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t /*remain*/, Text bytes, Code& error) override {
    return on_body_impl(bytes, error);
  }
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, Code& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/, Code& /*error*/) override {}
  void on_finish_impl(Code& /*error*/) override {}

  bool head_ended_ = false;
};

template <class Message>
Parser<Message>::Parser(std::optional<std::uint64_t> body_limit) : beast_(std::make_unique<Beast>()) {
  beast_->header_limit(head_limit);
  beast_->body_limit(body_limit.value_or(std::numeric_limits<std::uint64_t>::max()));
}

template <class Message>
Parser<Message>::Parser(Parser&&) noexcept = default;
template <class Message>
Parser<Message>& Parser<Message>::operator=(Parser&&) noexcept = default;
template <class Message>
Parser<Message>::~Parser() = default;

template <class Message>
Result<> Parser<Message>::consume(std::string& input) {
  beast::error_code error;
  std::size_t used = 0;
  while (used < input.size() && !error && !done()) {
    const bool in_head = !head_done();
    const std::size_t taken =
        beast_->put(boost::asio::const_buffer(input.data() + used, input.size() - used), error);
    used += taken;
    if (in_head) beast_->head_size += taken;
  }
  input.erase(0, used);
  if (input.empty()) release(input);
  const bool incomplete = error == beast::http::error::need_more;
  if (error == beast::http::error::body_limit) return std::unexpected(Error::body_too_large);
  // Beast bounds only the part of a head that it has not taken yet, and would wait for ever for the end of a
  // chunk's size line or of the trailers.
  if (beast_->head_size > head_limit || (incomplete && input.size() > head_limit) ||
      error == beast::http::error::header_limit) {
    return std::unexpected(Error::too_large);
  }
  if (error && !incomplete) return std::unexpected(Error::malformed);
  return {};
}

template <class Message>
Result<> Parser<Message>::end_of_input() {
  if (!head_done()) return std::unexpected(Error::closed);
  beast::error_code error;
  beast_->put_eof(error);
  if (error) return std::unexpected(Error::closed);
  return {};
}

template <class Message>
Message& Parser<Message>::message() {
  return beast_->message;
}

template <class Message>
bool Parser<Message>::head_done() const {
  return beast_->is_header_done();
}

template <class Message>
bool Parser<Message>::done() const {
  return beast_->is_done();
}

template <class Message>
bool Parser<Message>::keep_alive() const {
  return beast_->keep_alive();
}

template <class Message>
bool Parser<Message>::is_http_1_0() const {
  return beast_->version < static_cast<int>(http_1_1);
}

template <class Message>
std::optional<std::uint64_t> Parser<Message>::content_length() const {
  const auto length = beast_->content_length();
  return length ? std::optional(*length) : std::nullopt;
}

template class Parser<Request>;
template class Parser<Response>;

void append_request_head(std::string& output, std::string_view method, std::string_view target,
                         const Headers& headers) {
  Head head(headers);
  head.set_target_impl(target);
  const Head::writer writer(head, http_1_1, beast::http::string_to_verb(method));
  append_buffers(output, writer.get());
}

void append_response_head(std::string& output, int status, const Headers& headers) {
  const Head head(headers);
  const Head::writer writer(head, http_1_1, static_cast<unsigned>(status));
  append_buffers(output, writer.get());
}

void append_chunk(std::string& output, std::string_view bytes) {
  // An empty chunk would end the body.
  if (bytes.empty()) return;
  constexpr std::size_t framing_size = 32;
  // Doubling would waste as much again on a client that then stops reading.
  if (output.size() < bytes.size()) output.reserve(output.size() + bytes.size() + framing_size);
  append_buffers(output, beast::http::make_chunk(boost::asio::buffer(bytes)));
}

void append_last_chunk(std::string& output) { append_buffers(output, beast::http::make_chunk_last()); }

}  // namespace recovery::io::http
