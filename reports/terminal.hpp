#pragma once

#include "reports/result.hpp"

namespace quotasim::reports {

std::string to_terminal(const RunReport& report, bool coloured);
std::string to_terminal(const CompareReport& report, bool coloured);

}  // namespace quotasim::reports
