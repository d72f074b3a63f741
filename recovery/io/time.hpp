#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace recovery::io {

using Duration = std::chrono::microseconds;
/// Monotonic time: right for deadlines and ages, meaningless after a restart.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;
/// Calendar time: what is stored and what protocols carry.
using WallTime = std::chrono::sys_time<Duration>;

inline constexpr Instant at_once = Instant::min();
inline constexpr Instant never = Instant::max();

std::int64_t unix_seconds(WallTime time);
std::int64_t unix_millis(WallTime time);

std::string to_rfc3339(WallTime time);
/// Reads UTC times only, with any number of decimals.
std::optional<WallTime> parse_rfc3339(std::string_view text);

std::string to_http_date(WallTime time);
std::optional<WallTime> parse_http_date(std::string_view text);

/// Reads "250ms", "90s", "1.5h" or "1h30m", up to a year.
std::optional<Duration> parse_duration(std::string_view text);

/// Reads a whole decimal number, with nothing before or after it.
std::optional<std::int64_t> parse_integer(std::string_view text);

}  // namespace recovery::io
