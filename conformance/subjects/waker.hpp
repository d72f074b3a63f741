#pragma once

#include <chrono>

namespace quotasim::subjects {

/// A sleeping thread of a subject notices a jump of its clock within this much real time.
inline constexpr std::chrono::milliseconds wake_slice(5);

}  // namespace quotasim::subjects
