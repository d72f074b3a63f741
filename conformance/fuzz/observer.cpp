// The relay's observer against the harness's plain reader and a tree of JSON, under the input's own chunking.
#include <malloc.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <memory>

#include "conformance/fuzz/targets.hpp"
#include "fixtures/upstream/sse_reader.hpp"
#include "recovery/io/json.hpp"
#include "recovery/relay/stream_observer.hpp"

extern "C" [[gnu::weak]] std::size_t
__sanitizer_get_current_allocated_bytes();  // NOLINT(bugprone-reserved-identifier): the sanitizers' own name

namespace quotasim::fuzz {
namespace {

using recovery::io::json::View;
using recovery::relay::Cause;
using recovery::relay::Refusal;

/// Two bytes that UTF-8 never has. They let a short input say where reads fall, and make a frame huge.
constexpr char end_of_read = '\xFF';
constexpr char long_filler = '\xFE';
constexpr std::size_t filler_size = 30'000;
constexpr std::size_t stream_limit = 200'000;
constexpr std::size_t memory_limit = std::size_t{64} * 1024;

std::size_t bytes_held() {
  return __sanitizer_get_current_allocated_bytes != nullptr ? __sanitizer_get_current_allocated_bytes()
                                                            : ::mallinfo2().uordblks;
}

std::optional<Cause> cause_in(View error) {
  const auto names = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, error["code"].text()) + std::ranges::count(words, error["type"].text()) >
           0;
  };
  if (names({"insufficient_quota", "credit_balance_exhausted", "usage_limit_reached", "usage_not_included",
             "organization_usage_limit_exceeded", "organization_spend_limit_exceeded",
             "project_spend_limit_exceeded", "api_key_spend_limit_exceeded"})) {
    return Cause::quota;
  }
  return names({"rate_limit_exceeded", "rate_limit_error", "too_many_requests", "slow_down"})
             ? std::optional(Cause::rate_limit)
             : std::nullopt;
}

std::optional<Cause> plain_verdict(std::string_view stream) {
  boost::json::parse_options options;
  options.max_depth = 1024;
  options.allow_invalid_utf8 = true;
  for (const auto& [name, data] : fixtures::SseReader().feed(stream)) {
    boost::json::error_code malformed;
    const boost::json::value parsed = boost::json::parse(data, malformed, {}, options);
    const View event(parsed);
    const std::string_view type = event["type"].text();
    std::optional<Cause> cause;
    if (type == "response.failed" && event["response"]["status"].text() == "failed") {
      cause = cause_in(event["response"]["error"]);
    }
    if (type == "error" || (type.empty() && !event["type"].copy().is_number())) {
      cause = cause_in(event["error"]);
    }
    if (type == "error" && !cause) cause = cause_in(event);
    if (cause) return cause;
  }
  return std::nullopt;
}

std::optional<Refusal> observe(std::string_view stream, const std::vector<std::size_t>& ends_of_reads) {
  const std::size_t held_before = bytes_held();
  const auto watcher = std::make_unique<recovery::relay::StreamObserver>();
  std::optional<Refusal> found;
  std::size_t start = 0;
  for (const std::size_t end : ends_of_reads) {
    const auto refusal = watcher->observe(stream.substr(start, end - start), {});
    require(!(refusal && found), "the observer reported twice");
    require(bytes_held() <= held_before + memory_limit, "the observer holds over 64 KiB");
    if (refusal) found = refusal;
    start = end;
  }
  return found;
}

}  // namespace

void observer(std::string_view input) {
  std::string stream;
  std::vector<std::size_t> ends_of_reads;
  for (const char byte : input) {
    if (byte == end_of_read) {
      ends_of_reads.push_back(stream.size());
    } else {
      stream.append(byte == long_filler && stream.size() < stream_limit ? filler_size : 1,
                    byte == long_filler ? 'x' : byte);
    }
  }
  ends_of_reads.push_back(stream.size());
  const std::optional<Refusal> chunked = observe(stream, ends_of_reads);
  require(chunked == observe(stream, {stream.size()}), "the observer's result depends on where reads fall");
  require((chunked ? std::optional(chunked->cause) : std::nullopt) == plain_verdict(stream),
          "the observer and the plain reader disagree");
}

}  // namespace quotasim::fuzz
