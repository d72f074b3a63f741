#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "recovery/io/clock.hpp"
#include "recovery/io/log.hpp"
#include "recovery/io/network.hpp"
#include "recovery/io/process.hpp"

namespace recovery::io {

class Random {
 public:
  virtual ~Random() = default;

  virtual std::uint64_t next() = 0;
  std::uint64_t below(std::uint64_t bound) { return next() % bound; }
  Duration between(Duration least, Duration most) {
    return least + Duration(below(static_cast<std::uint64_t>((most - least).count()) + 1));
  }
  std::string uuid();
};

/// The seam: everything that a program may ask of the machine it runs on, simulated or real.
struct Host {
  Clock& clock;
  Network& network;
  Processes& processes;
  Random& random;
  Log& log;
};

}  // namespace recovery::io
