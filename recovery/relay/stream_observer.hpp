#pragma once

#include <string>

#include "recovery/io/pinned.hpp"
#include "recovery/relay/refusal.hpp"

namespace recovery::relay {

/// Sees the body of each successful answer before the client does, and cannot change it.
class BodyObserver : io::Pinned {
 public:
  BodyObserver() = default;
  virtual ~BodyObserver() = default;

  virtual std::optional<Refusal> observe(std::string_view bytes, io::WallTime now) = 0;
};

/// Finds the first quota or rate-limit error in server-sent events. The result does not depend on where
/// reads fall, and a frame of any size is judged within 64 KiB of memory.
class StreamObserver final : public BodyObserver {
 public:
  std::optional<Refusal> observe(std::string_view bytes, io::WallTime now) override;

 private:
  enum class Place : std::uint8_t { field_name, data, other_field };

  void take_line_part(std::string_view part);
  void take_data(std::string_view data);
  std::optional<Refusal> end_line(io::WallTime now);
  std::optional<Refusal> end_frame(io::WallTime now);
  void parse_held_data();

  Place place_ = Place::field_name;
  std::string field_name_;
  bool first_line_ = true;
  bool after_carriage_return_ = false;
  bool reported_ = false;
  /// A small frame waits here, because most can be dismissed without parsing. A large one is parsed as it
  /// comes.
  std::string held_data_;
  bool parsing_ = false;
  std::optional<ErrorReader> reader_;
};

}  // namespace recovery::relay
