#pragma once

#include <memory>

#include "recovery/io/stream.hpp"

namespace recovery::io::real {

/// Tells descriptors when they become ready. Each is given to the kernel once, whereas Asio's reactor would
/// make a system call for every wait, and so for every event of a stream.
class Reactor : Pinned {
 public:
  explicit Reactor(Clock& clock);
  ~Reactor();

  Clock& clock() const { return clock_; }
  /// Waits up to that long for the first of them.
  void poll(Duration limit) const;

 private:
  friend class Descriptor;

  Clock& clock_;
  int number_;
};

/// Owns a file descriptor. A wait ends at its next change, so wait only once a call has found it not ready.
class Descriptor : Pinned {
 public:
  Descriptor(Reactor& reactor, int number);
  ~Descriptor() { close(); }

  int number() const { return number_; }
  Wait readable() { return readable_.wait(); }
  Wait writable() { return writable_.wait(); }
  void close();

  /// For a read that took all there was, though it did not go on until it failed.
  void mark_drained() { is_drained_ = !has_ended_ && !had_urgent_byte_; }
  bool is_drained() const { return is_drained_; }
  bool has_ended() const { return has_ended_; }

 private:
  friend class Reactor;

  void take(std::uint32_t events);

  Reactor& reactor_;
  int number_;
  Signal readable_;
  Signal writable_;
  bool is_drained_ = false;
  /// An end that comes with the last bytes is reported only once.
  bool has_ended_ = false;
  /// A read stops short at one, whatever follows it.
  bool had_urgent_byte_ = false;
};

/// A descriptor that another thread or a signal's handler can make readable.
int open_bell();
void ring_bell(int number);

}  // namespace recovery::io::real
