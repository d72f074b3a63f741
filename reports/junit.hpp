#pragma once

#include "reports/digest.hpp"

namespace quotasim::reports {

/// A case is a failure or an error just if it decides the exit code.
std::string to_junit(const Digest& digest);

}  // namespace quotasim::reports
