#pragma once

#include "reports/campaign.hpp"

namespace quotasim::reports {

std::string to_terminal(const RunReport& report, bool coloured);
std::string to_terminal(const CompareReport& report, bool coloured);
std::string to_terminal(const CampaignReport& report, bool coloured);

}  // namespace quotasim::reports
