#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "recovery/io/stream.hpp"

/// HTTP/1.1 messages and their syntax. Beast does the work, and only http_message.cpp includes it.
namespace recovery::io::http {

struct Header {
  std::string name;
  std::string value;

  bool is(std::string_view other_name) const;
  /// Whether its bytes are those that a header may hold, so that it cannot add a line to a message.
  bool well_formed() const;
};

class Headers {
 public:
  /// The first value under that name, in any letter case; empty if there is none.
  std::string_view operator[](std::string_view name) const;
  /// Whether the comma-separated value under `name` holds `token`.
  bool lists(std::string_view name, std::string_view token) const;
  void add(std::string_view name, std::string_view value);
  void set(std::string_view name, std::string_view value);

  auto begin() const { return headers_.begin(); }
  auto end() const { return headers_.end(); }

 private:
  std::vector<Header> headers_;
};

struct Request {
  std::string method;
  std::string target;
  Headers headers;
  std::string body;

  std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
  std::string_view bearer_token() const;
};

struct Response {
  int status = 0;
  Headers headers;
  std::string body;

  bool succeeded() const { return status / 100 == 2; }
};

Request get_request(std::string target);
Request json_request(std::string_view method, std::string target, std::string body);
Response json_response(int status, std::string body);

inline constexpr std::size_t head_limit = std::size_t{64} * 1024;

/// Reads one request or response from bytes that arrive in any pieces.
template <class Message>
class Parser {
 public:
  explicit Parser(std::optional<std::uint64_t> body_limit);
  Parser(Parser&&) noexcept;
  Parser& operator=(Parser&&) noexcept;
  ~Parser();

  /// Takes from `input` what belongs to this message, and appends body bytes to `message().body`.
  Result<> consume(std::string& input);
  /// Fails unless the end of the connection is a proper end of this message.
  Result<> end_of_input();

  Message& message();
  bool head_done() const;
  bool done() const;
  bool keep_alive() const;
  bool is_http_1_0() const;
  std::optional<std::uint64_t> content_length() const;

 private:
  class Beast;
  std::unique_ptr<Beast> beast_;
};

void append_request_head(std::string& output, std::string_view method, std::string_view target,
                         const Headers& headers);
void append_response_head(std::string& output, int status, const Headers& headers);
void append_chunk(std::string& output, std::string_view bytes);
void append_last_chunk(std::string& output);

}  // namespace recovery::io::http
