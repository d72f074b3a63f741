#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "recovery/io/stream.hpp"
#include "sim/seeded_random.hpp"

namespace quotasim::sim {

/// What every link does to every write, by the seed's choice.
struct Weather {
  io::Duration least_delay = std::chrono::microseconds(50);
  io::Duration most_delay = std::chrono::milliseconds(3);
  /// The chance that a write is split, and then that its rest is split again.
  unsigned split_percent = 30;
  /// How many unread bytes one direction holds before the writer must wait.
  std::size_t window = std::size_t{256} * 1024;
};

/// What one direction of one link does at one byte.
struct Mishap {
  enum class Kind : std::uint8_t {
    stall,  ///< The later bytes come late, and so in a read of their own.
    cut,    ///< The reader sees an orderly end, as if the writer had closed.
    reset,
  };

  Kind kind = Kind::stall;
  std::size_t after_bytes = 0;
  io::Duration stall = std::chrono::milliseconds(1);
};

struct LinkEnd {
  io::Clock& clock;
  /// Applies to what this end writes.
  std::optional<Mishap> mishap;
  /// Sees each write at the moment it is made.
  std::function<void(std::string_view)> watch_writes;
};

/// The two ends of a new connection.
std::pair<std::unique_ptr<io::Stream>, std::unique_ptr<io::Stream>> make_link(const Weather& weather,
                                                                              const SeededRandom& random,
                                                                              LinkEnd first, LinkEnd second);

}  // namespace quotasim::sim
