#pragma once

#include <string>
#include <string_view>

#include "recovery/io/pinned.hpp"

namespace recovery::io {

class Log : Pinned {
 public:
  Log() = default;
  virtual ~Log() = default;

  virtual void write(std::string_view line) = 0;
};

inline Log& no_log() {
  static struct : Log {
    void write(std::string_view /*line*/) override {}
  } nowhere;
  return nowhere;
}

/// A trouble that lasts gets one line in the log, and not one for every try.
class Trouble {
 public:
  explicit Trouble(Log& log) : log_(log) {}

  void report(std::string line) {
    if (line != last_) log_.write(line);
    last_ = std::move(line);
  }
  void clear() { last_.clear(); }

 private:
  Log& log_;
  std::string last_;
};

}  // namespace recovery::io
