#include "recovery/relay/refusal.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace recovery::relay {
namespace {

using namespace std::chrono_literals;

constexpr auto error_paths = std::to_array<std::string_view>(
    {"type", "code", "resets_at", "resets_in_seconds", "headers.retry-after",  //
     "error.type", "error.code", "error.resets_at", "error.resets_in_seconds",
     "error.headers.retry-after",  //
     "response.status", "response.error.type", "response.error.code", "response.error.resets_at",
     "response.error.resets_in_seconds", "response.error.headers.retry-after"});

constexpr auto quota_words = std::to_array<std::string_view>(
    {"insufficient_quota", "credit_balance_exhausted", "usage_limit_reached", "usage_not_included",
     "organization_usage_limit_exceeded", "organization_spend_limit_exceeded", "project_spend_limit_exceeded",
     "api_key_spend_limit_exceeded"});

constexpr auto rate_limit_words = std::to_array<std::string_view>(
    {"rate_limit_exceeded", "rate_limit_error", "too_many_requests", "slow_down"});

/// Bounded first, because upstream's figure may overflow any count of microseconds.
std::optional<io::Duration> seconds_in(std::string_view text) {
  constexpr double far_future = 1e12;
  double seconds = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), seconds, std::chars_format::fixed);
  if (error != std::errc() || rest != text.end() || !std::isfinite(seconds)) return std::nullopt;
  return std::chrono::ceil<io::Duration>(std::chrono::duration<double>(std::clamp(seconds, 0.0, far_future)));
}

std::optional<io::Duration> retry_after(std::string_view header, io::WallTime now) {
  if (const auto date = io::parse_http_date(header)) return *date - now;
  return seconds_in(header);
}

/// `prefix` leads to one error object.
std::optional<io::Duration> wait_in(const JsonPicker& picked, const std::string& prefix, io::WallTime now) {
  if (const auto left = seconds_in(picked[prefix + "resets_in_seconds"])) return left;
  if (const auto reset = seconds_in(picked[prefix + "resets_at"])) return io::WallTime(*reset) - now;
  return retry_after(picked[prefix + "headers.retry-after"], now);
}

std::optional<Refusal> classify(const JsonPicker& picked, const std::string& prefix, io::WallTime now) {
  const std::array names{picked[prefix + "code"], picked[prefix + "type"]};
  const auto among = [&](const auto& words) {
    return std::ranges::find_first_of(names, words) != names.end();
  };
  if (!among(quota_words) && !among(rate_limit_words)) return std::nullopt;
  return Refusal{.cause = among(quota_words) ? Cause::quota : Cause::rate_limit,
                 .wait = wait_in(picked, prefix, now)};
}

std::optional<Refusal> classify_event(const JsonPicker& picked, io::WallTime now) {
  const std::string_view type = picked["type"];
  if (type == "response.failed" && picked["response.status"] == "failed") {
    return classify(picked, "response.error.", now);
  }
  if (!type.empty() && type != "error") return std::nullopt;
  const auto nested = classify(picked, "error.", now);
  return nested || type.empty() ? nested : classify(picked, "", now);
}

}  // namespace

io::Duration Refusal::cooldown() const {
  return std::clamp<io::Duration>(wait.value_or(covers_every_model() ? 300s : 30s), 1s, longest_cooldown);
}

ErrorReader::ErrorReader() : picker_(error_paths) {}

std::optional<Refusal> ErrorReader::finish(io::WallTime now) {
  const auto refusal = picker_.finish() ? classify_event(picker_, now) : std::nullopt;
  picker_.restart();
  return refusal;
}

bool refuses_key(int status) { return status == 429 || status == 401 || status == 403; }

Refusal read_refusal(const io::http::Response& response, io::WallTime now) {
  JsonPicker picked(error_paths);
  picked.feed(response.body);
  Refusal refusal{.cause = Cause::rate_limit};
  if (picked.finish()) {
    refusal = classify_event(picked, now).value_or(Refusal{refusal.cause, wait_in(picked, "error.", now)});
  }
  if (refusal.cause != Cause::quota && response.status != 429) {
    refusal.cause = response.status == 401 ? Cause::unauthorized : Cause::forbidden;
  }
  if (const auto asked = retry_after(response.headers["Retry-After"], now)) refusal.wait = asked;
  return refusal;
}

}  // namespace recovery::relay
