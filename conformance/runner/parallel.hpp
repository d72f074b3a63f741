#pragma once

#include <cstdint>
#include <functional>

namespace quotasim::runner {

/// Calls `play` with each number below `count`, in that many threads, until one gives false or throws.
/// Meanwhile this thread calls `tick` a few times a second.
void in_parallel(std::uint64_t count, unsigned jobs, const std::function<bool(std::uint64_t)>& play,
                 const std::function<void()>& tick);

unsigned core_count();

}  // namespace quotasim::runner
