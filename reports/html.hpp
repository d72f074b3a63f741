#pragma once

#include <string>
#include <string_view>

namespace quotasim::reports {

/// One page that needs no network, around a report in JSON for it.
std::string to_html(std::string_view json);

}  // namespace quotasim::reports
