#include "reports/html.hpp"

#include <fmt/core.h>

#include <map>

namespace quotasim::reports {

std::string to_html(std::string_view json) {
  const std::map<std::string_view, std::string_view> files{
#include "page_files.inc"
  };
  // Only a "<" can end a script element early, and in JSON one can stand only inside a string.
  std::string data;
  data.reserve(json.size());
  for (const char letter : json) {
    if (letter == '<') {
      data += "\\u003c";
    } else {
      data += letter;
    }
  }
  const std::string script = fmt::format("{}{}{}{}", files.at("dom.js"), files.at("wire.js"),
                                         files.at("diagram.js"), files.at("page.js"));
  return fmt::format(fmt::runtime(files.at("page.html")), fmt::arg("style", files.at("page.css")),
                     fmt::arg("data", data), fmt::arg("script", script));
}

}  // namespace quotasim::reports
