#pragma once

#include "reports/campaign.hpp"

namespace quotasim::reports {

/// The text of result.json.
std::string to_json(const RunReport& report);
std::string to_json(const CompareReport& report);
std::string to_json(const CampaignReport& report);

}  // namespace quotasim::reports
