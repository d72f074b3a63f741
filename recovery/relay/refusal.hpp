#pragma once

#include <optional>

#include "recovery/io/http_message.hpp"
#include "recovery/io/names.hpp"
#include "recovery/relay/json_picker.hpp"

namespace recovery::relay {

BOOST_DEFINE_ENUM_CLASS(Cause, quota, rate_limit, unauthorized, forbidden)

/// Upstream's word that a key must rest.
struct Refusal {
  Cause cause = Cause::quota;
  /// Upstream's own figure, if it gave one.
  std::optional<io::Duration> wait;

  io::Duration cooldown() const;
  bool covers_every_model() const { return cause == Cause::quota || cause == Cause::unauthorized; }
  bool operator==(const Refusal&) const = default;
};

inline constexpr io::Duration longest_cooldown = std::chrono::hours(1);

/// Classifies the events of a stream just as `read_refusal` does an HTTP error's body. It goes by codes and
/// types in known places, and never by message text.
class ErrorReader {
 public:
  ErrorReader();

  void feed(std::string_view json) { picker_.feed(json); }
  /// Judges the JSON text fed so far, and gets ready for another.
  std::optional<Refusal> finish(io::WallTime now);

 private:
  JsonPicker picker_;
};

bool refuses_key(int status);
/// For a response whose status refuses the key. Its body may be incomplete.
Refusal read_refusal(const io::http::Response& response, io::WallTime now);

}  // namespace recovery::relay
