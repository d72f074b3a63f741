#pragma once

#include "reports/campaign.hpp"

namespace quotasim::reports {

/// The HTML report's copy also has the timelines, and no spacing.
enum class JsonFor : std::uint8_t { result_file, page };

std::string to_json(const RunReport& report, JsonFor reader = JsonFor::result_file);
std::string to_json(const CompareReport& report, JsonFor reader = JsonFor::result_file);
std::string to_json(const CampaignReport& report, JsonFor reader = JsonFor::result_file);

}  // namespace quotasim::reports
