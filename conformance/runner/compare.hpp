#pragma once

#include <span>

#include "conformance/runner/batch.hpp"

namespace quotasim::runner {

/// Runs both subjects. Each scenario named in `expect_fixed` must fail on base and pass on head. So must
/// those that declare a rule for the baseline to break, when the subjects are the library's baseline and
/// head.
reports::CompareReport compare(std::span<const scenario::Scenario> scenarios, Subject& base, Subject& head,
                               const std::set<std::string>& expect_fixed, const Batch& batch);

}  // namespace quotasim::runner
