#pragma once

#include <expected>
#include <span>
#include <string>
#include <string_view>

#include "recovery/io/clock.hpp"
#include "recovery/io/task.hpp"

namespace recovery::io {

enum class Error : std::uint8_t {
  would_block,
  closed,  ///< The other side ended its output in an orderly way.
  reset,
  refused,
  timed_out,
  malformed,
  too_large,
  body_too_large,
};

template <class T = void>
using Result = std::expected<T, Error>;

/// A two-way byte stream. A back end supplies the calls that never wait; waiting is written once, here.
/// One task may read while another writes. Destroying the stream closes it.
class Stream : Pinned {
 public:
  Stream() = default;
  virtual ~Stream() = default;

  /// Waits for at least one byte and appends what has come.
  Task<Result<>> read(std::string& buffer);
  /// Waits while the other side is behind with reading.
  Task<Result<>> write(std::string_view bytes);

  virtual Result<> try_read(std::string& buffer) = 0;
  virtual Result<std::size_t> try_write(std::string_view bytes) = 0;
  /// Whether a read is so likely to give `would_block` that `readable` is better awaited first.
  virtual bool seems_drained() const { return false; }
  /// Each is awaited after its call gave `would_block`, and may end early.
  virtual Wait readable() = 0;
  virtual Wait writable() = 0;

  /// The other side reads what was written and then `closed`; this side can still read.
  virtual void close_output() = 0;
  /// The other side reads `reset`, perhaps instead of bytes that were on their way.
  virtual void reset() = 0;
};

/// `writable` as a task, which can be given a time limit.
inline Task<> until_writable(Stream& stream) { co_await stream.writable(); }

/// Empties a buffer, and gives its memory back unless that is little. Then a stream that waits costs little,
/// whatever it once carried.
inline void release(std::string& buffer) {
  constexpr std::size_t little = 8192;
  buffer.clear();
  if (buffer.capacity() > little) buffer.shrink_to_fit();
}

/// Splits a stream at line feeds.
class LineReader {
 public:
  LineReader(Stream& stream, std::size_t longest) : stream_(stream), longest_(longest) {}

  /// The view lasts until the next call.
  Task<Result<std::string_view>> next();

 private:
  Stream& stream_;
  std::size_t longest_;
  std::string buffer_;
  std::size_t consumed_ = 0;
};

/// Lets several tasks write to one stream without interleaving, and without a cancelled one leaving half
/// a message behind.
class Outbox : Pinned {
 public:
  Outbox(Clock& clock, Stream& stream) : stream_(stream), posted_(clock) {}

  /// Writes at once what the stream will take, and leaves the rest to `pump`.
  void post(std::string_view bytes);
  /// Runs until the stream breaks.
  Task<> pump();

 private:
  Stream& stream_;
  Signal posted_;
  std::string backlog_;
  bool pumping_ = false;
};

}  // namespace recovery::io
