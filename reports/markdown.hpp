#pragma once

#include "reports/digest.hpp"

namespace quotasim::reports {

/// Short enough for a pull request's comment, however many cases there are.
std::string to_markdown(const Digest& digest);

}  // namespace quotasim::reports
