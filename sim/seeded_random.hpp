#pragma once

#include <cstdint>
#include <string_view>

#include "recovery/io/host.hpp"

namespace quotasim::sim {

namespace io = recovery::io;

/// SplitMix64, which gives the same numbers under every compiler and standard library.
class SeededRandom final : public io::Random {
 public:
  explicit SeededRandom(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() override {
    state_ += 0x9e3779b97f4a7c15U;
    std::uint64_t mixed = (state_ ^ (state_ >> 30U)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31U);
  }

  /// A separate stream for each key. Drawing from one leaves the others as they were, so a change to one
  /// party does not reshuffle the rest of a run.
  SeededRandom branch(std::uint64_t key) const {
    return SeededRandom(SeededRandom(state_ ^ SeededRandom(key).next()).next());
  }
  SeededRandom branch(std::string_view key) const {
    SeededRandom stream = *this;
    for (const char letter : key) stream = stream.branch(static_cast<unsigned char>(letter));
    return stream;
  }

 private:
  std::uint64_t state_;
};

}  // namespace quotasim::sim
