#pragma once

#include "fixtures/history/history.hpp"
#include "reports/result.hpp"

namespace quotasim::runner {

using Secrets = std::span<const std::string>;

/// Puts asterisks in the place of each secret.
std::string masked(std::string text, Secrets secrets);

reports::Moment moment_of(const history::Event& event, Secrets secrets);
/// Each event in words, or else its bytes. A secret is masked even where a read boundary splits it.
std::vector<std::string> texts_of(const history::History& history, Secrets secrets);
std::vector<reports::Moment> trace_of(const history::History& history, std::span<const std::string> texts);

}  // namespace quotasim::runner
