#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "recovery/io/network.hpp"

namespace recovery::io {

/// Where an HTTP service lives.
struct Url {
  Address address;
  /// Put before every path; empty, or with a slash at its start and none at its end.
  std::string prefix;
  bool secure = false;
  /// The authorities to trust for it, if not the system's.
  std::string ca_file;

  std::string authority() const;
  std::string text() const { return (secure ? "https://" : "http://") + authority() + prefix; }
};

/// Reads "http[s]://host[:port][/prefix]".
std::optional<Url> parse_url(std::string_view text);
/// Reads "host:port".
std::optional<Address> parse_address(std::string_view text);

std::string file_url(std::string_view absolute_path);
/// Makes any text safe as one path segment or query value.
std::string url_escape(std::string_view text);
/// Whether the text is a path, perhaps with a query, that can stand in a request line.
bool is_request_target(std::string_view text);
/// The decoded path segments of a request target; none if it is malformed.
std::vector<std::string> path_segments(std::string_view target);

/// The decoded query parameters of a request target.
class Query {
 public:
  explicit Query(std::string_view target);

  std::string_view value_or(std::string_view name, std::string_view otherwise) const;

 private:
  std::vector<std::pair<std::string, std::string>> parameters_;
};

}  // namespace recovery::io
