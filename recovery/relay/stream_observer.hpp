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

  /// Passes over the frames that cannot be errors, and gives the others to `read`.
  void skim(std::string_view bytes, io::WallTime now);
  /// Follows the lines, and parses each frame.
  void read(std::string_view bytes, io::WallTime now);
  void take_line_part(std::string_view part);
  void end_line(io::WallTime now);

  /// From the start of a frame, while nothing in it has given cause to read it.
  std::string skimmed_;
  bool is_inside_read_frame_ = false;
  Place place_ = Place::field_name;
  std::string field_name_;
  bool first_line_ = true;
  bool after_carriage_return_ = false;
  std::optional<ErrorReader> reader_;
  std::optional<Refusal> found_;
};

}  // namespace recovery::relay
