#include "recovery/relay/inflation.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <stdexcept>

namespace recovery::relay {
namespace {

class Inflater : io::Pinned {
 public:
  Inflater() {
    constexpr int with_either_header = MAX_WBITS + 32;
    if (inflateInit2(&state_, with_either_header) != Z_OK) throw std::bad_alloc();
  }
  ~Inflater() { inflateEnd(&state_); }

  /// The bytes must last while it `has_more`.
  void feed(std::string_view bytes) {
    state_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    state_.avail_in = static_cast<uInt>(bytes.size());
  }

  /// The view lasts until the next call, on any inflater.
  std::string_view next() {
    thread_local std::array<char, 16384> piece;
    state_.next_out = reinterpret_cast<Bytef*>(piece.data());
    state_.avail_out = piece.size();
    const int status = inflate(&state_, Z_SYNC_FLUSH);
    // Another gzip member may follow.
    if (status == Z_STREAM_END) inflateReset(&state_);
    const std::size_t size = piece.size() - state_.avail_out;
    broken_ = status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR;
    return {piece.data(), size};
  }

  bool has_more() const { return !broken_ && (state_.avail_in > 0 || state_.avail_out == 0); }
  bool broken() const { return broken_; }

 private:
  z_stream state_{};
  bool broken_ = false;
};

class InflatingObserver final : public BodyObserver {
 public:
  explicit InflatingObserver(std::unique_ptr<BodyObserver> observer) : observer_(std::move(observer)) {}

  std::optional<Refusal> observe(std::string_view bytes, io::WallTime now) override {
    std::optional<Refusal> first;
    for (inflater_.feed(bytes); inflater_.has_more();) {
      const auto refusal = observer_->observe(inflater_.next(), now);
      if (!first) first = refusal;
    }
    if (!first && inflater_.broken()) {
      throw std::runtime_error("it is compressed, and not as gzip or deflate");
    }
    return first;
  }

 private:
  Inflater inflater_;
  std::unique_ptr<BodyObserver> observer_;
};

}  // namespace

bool is_compressed(const io::http::Response& response) {
  return !response.headers["Content-Encoding"].empty() &&
         !response.headers.lists("Content-Encoding", "identity");
}

std::unique_ptr<BodyObserver> behind_inflation(std::unique_ptr<BodyObserver> observer) {
  return std::make_unique<InflatingObserver>(std::move(observer));
}

std::string inflate_start(std::string_view body, std::size_t limit) {
  Inflater inflater;
  std::string start;
  for (inflater.feed(body); inflater.has_more() && start.size() < limit;) start += inflater.next();
  return start;
}

}  // namespace recovery::relay
