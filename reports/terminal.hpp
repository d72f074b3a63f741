#pragma once

#include "reports/campaign.hpp"

namespace quotasim::reports {

std::string to_terminal(const RunReport& report, bool coloured);
std::string to_terminal(const CompareReport& report, bool coloured);
/// `folder` holds the failures' files.
std::string to_terminal(const CampaignReport& report, bool coloured, const std::string& folder);

}  // namespace quotasim::reports
