#pragma once

#include <set>

#include "fixtures/history/history.hpp"

namespace quotasim::reports {

/// Packs a history for the HTML report's diagram: small, since a report holds one for each result.
/// `texts` has each event in words, or else its bytes, as they may be shown.
std::string pack_timeline(const history::History& history, std::span<const std::string> texts,
                          const std::set<history::Index>& marked, history::Party subject);

}  // namespace quotasim::reports
