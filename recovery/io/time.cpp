#include "recovery/io/time.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <utility>

namespace recovery::io {
namespace {

using namespace std::chrono_literals;

constexpr const char* http_date_format = "%a, %d %b %Y %H:%M:%S GMT";
constexpr const char* rfc3339_format = "%Y-%m-%dT%H:%M:%S";

std::string format_utc(WallTime time, const char* format) {
  const std::time_t seconds = unix_seconds(time);
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &fields)};
}

/// Leaves in `text` what follows the time.
std::optional<WallTime> take_utc(std::string_view& text, const char* format) {
  const std::string terminated(text);
  std::tm fields{};
  const char* rest = strptime(terminated.c_str(), format, &fields);
  if (rest == nullptr) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(rest - terminated.c_str()));
  return WallTime(std::chrono::seconds(timegm(&fields)));
}

std::optional<double> take_decimal(std::string_view& text) {
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  if (error != std::errc() || !std::isfinite(number) || number < 0) return std::nullopt;
  text = std::string_view(rest, text.end());
  return number;
}

void skip_spaces(std::string_view& text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
}

}  // namespace

std::int64_t unix_seconds(WallTime time) {
  return std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count();
}

std::int64_t unix_millis(WallTime time) {
  return std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count();
}

std::string to_rfc3339(WallTime time) {
  return fmt::format("{}.{:06}Z", format_utc(time, rfc3339_format), (time.time_since_epoch() % 1s).count());
}

std::optional<WallTime> parse_rfc3339(std::string_view text) {
  const auto whole = take_utc(text, rfc3339_format);
  const auto fraction = text.starts_with('.') ? take_decimal(text) : 0.0;
  if (!whole || !fraction || text != "Z") return std::nullopt;
  return *whole + Duration(std::llround(*fraction * 1e6));
}

// Every answer has a date, and most have that of the one before.
std::string to_http_date(WallTime time) {
  thread_local std::pair<std::int64_t, std::string> last;
  if (last.second.empty() || last.first != unix_seconds(time)) {
    last = {unix_seconds(time), format_utc(time, http_date_format)};
  }
  return last.second;
}

std::optional<WallTime> parse_http_date(std::string_view text) {
  thread_local std::pair<std::string, std::optional<WallTime>> last;
  if (last.first != text) {
    last.first = text;
    last.second = take_utc(text, http_date_format);
    if (!text.empty()) last.second.reset();
  }
  return last.second;
}

std::optional<Duration> parse_duration(std::string_view text) {
  using Unit = std::pair<std::string_view, Duration>;
  static constexpr std::array units{Unit("ms", 1ms), Unit("s", 1s), Unit("m", 1min), Unit("h", 1h),
                                    Unit("d", 24h)};
  constexpr Duration longest = 366 * 24h;
  double total = 0;
  skip_spaces(text);
  if (text.empty()) return std::nullopt;
  while (!text.empty()) {
    const auto number = take_decimal(text);
    skip_spaces(text);
    const auto* unit = std::ranges::find_if(units, [&](const Unit& u) { return text.starts_with(u.first); });
    if (!number || unit == units.end()) return std::nullopt;
    total += *number * static_cast<double>(unit->second.count());
    text.remove_prefix(unit->first.size());
    skip_spaces(text);
  }
  if (total > static_cast<double>(longest.count())) return std::nullopt;
  return Duration(std::llround(total));
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || rest != text.end()) return std::nullopt;
  return number;
}

}  // namespace recovery::io
