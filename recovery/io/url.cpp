#include "recovery/io/url.hpp"

#include <algorithm>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

namespace recovery::io {

namespace urls = boost::urls;

namespace {

std::uint16_t usual_port(bool secure) { return secure ? 443 : 80; }

}  // namespace

std::string Url::authority() const {
  const std::string host = address.host.contains(':') ? "[" + address.host + "]" : address.host;
  return address.port == usual_port(secure) ? host : host + ":" + std::to_string(address.port);
}

std::optional<Url> parse_url(std::string_view text) {
  const auto url = urls::parse_absolute_uri(text);
  const bool secure = url && url->scheme_id() == urls::scheme::https;
  if (!url || (!secure && url->scheme_id() != urls::scheme::http) || url->host().empty() ||
      url->has_userinfo() || url->has_query() || (url->has_port() && url->port_number() == 0)) {
    return std::nullopt;
  }
  std::string prefix(url->encoded_path());
  while (prefix.ends_with('/')) prefix.pop_back();
  const std::uint16_t port = url->has_port() ? url->port_number() : usual_port(secure);
  return Url{.address = {.host = url->host_address(), .port = port}, .prefix = prefix, .secure = secure};
}

std::optional<Address> parse_address(std::string_view text) {
  const auto authority = urls::parse_authority(text);
  if (!authority || authority->has_userinfo() || authority->host().empty() || authority->port_number() == 0) {
    return std::nullopt;
  }
  return Address{.host = authority->host_address(), .port = authority->port_number()};
}

std::string file_url(std::string_view absolute_path) {
  return "file://" + urls::encode(absolute_path, urls::unreserved_chars + '/');
}

std::string url_escape(std::string_view text) { return urls::encode(text, urls::unreserved_chars); }

bool is_request_target(std::string_view text) { return urls::parse_origin_form(text).has_value(); }

std::vector<std::string> path_segments(std::string_view target) {
  const auto url = urls::parse_origin_form(target);
  if (!url) return {};
  return {url->segments().begin(), url->segments().end()};
}

Query::Query(std::string_view target) {
  const auto url = urls::parse_origin_form(target);
  if (!url) return;
  for (urls::param parameter : url->params()) {
    parameters_.emplace_back(std::move(parameter.key), std::move(parameter.value));
  }
}

std::string_view Query::value_or(std::string_view name, std::string_view otherwise) const {
  const auto found = std::ranges::find(parameters_, name, &std::pair<std::string, std::string>::first);
  return found != parameters_.end() ? found->second : otherwise;
}

}  // namespace recovery::io
