#pragma once

#include "reports/result.hpp"

namespace quotasim::reports {

/// The text of result.json.
std::string to_json(const RunReport& report);
std::string to_json(const CompareReport& report);

}  // namespace quotasim::reports
