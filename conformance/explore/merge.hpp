#pragma once

#include <filesystem>
#include <span>

#include "reports/campaign.hpp"

namespace quotasim::explore {

/// Joins the folders of one exploration's shards, and copies their failures into `folder`. Throws
/// io::InputError unless each shard is there just once.
reports::CampaignReport merge(std::span<const std::string> shard_folders,
                              const std::filesystem::path& folder);

}  // namespace quotasim::explore
