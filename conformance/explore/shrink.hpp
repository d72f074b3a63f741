#pragma once

#include <functional>

#include "conformance/explore/draft.hpp"

namespace quotasim::explore {

/// The shortest and then the simplest story that the edits reach while `still_fails` holds. It must hold for
/// `draft`, and is asked only about valid stories.
Draft shrink(Draft draft, const std::function<bool(const scenario::Scenario&)>& still_fails);

}  // namespace quotasim::explore
