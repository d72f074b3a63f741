#include "sim/link.hpp"

#include <algorithm>
#include <vector>

namespace quotasim::sim {
namespace {

/// One direction of a link: bytes, and the times at which each stretch of them arrives.
class Pipe : io::Pinned {
 public:
  Pipe(const Weather& weather, SeededRandom random, LinkEnd writer, io::Clock& reader_clock)
      : weather_(weather),
        random_(std::move(random)),
        writer_(std::move(writer)),
        arrived_(reader_clock),
        drained_(writer_.clock) {}

  io::Result<std::size_t> write(std::string_view bytes) {
    if (ending_ || now() >= reader_known_gone_) return std::unexpected(io::Error::reset);
    // As in TCP, a writer waits for real room. Filling each small gap would grind a long write into crumbs.
    const std::size_t room = weather_.window - unread_.size();
    if (room < std::min(bytes.size(), weather_.window / 2)) return std::unexpected(io::Error::would_block);
    bytes = bytes.substr(0, room);
    if (writer_.watch_writes) writer_.watch_writes(bytes);

    const std::optional<Mishap> mishap = writer_.mishap;
    if (!mishap || written_ + bytes.size() <= mishap->after_bytes) {
      send(bytes);
      return bytes.size();
    }
    writer_.mishap.reset();
    const std::size_t before = mishap->after_bytes - written_;
    send(bytes.substr(0, before));
    if (mishap->kind == Mishap::Kind::stall) {
      last_arrival_ = std::max(last_arrival_, now()) + mishap->stall;
      send(bytes.substr(before));
    } else {
      end(mishap->kind == Mishap::Kind::cut ? io::Error::closed : io::Error::reset);
    }
    return bytes.size();
  }

  io::Result<> read(std::string& buffer) {
    const auto on_its_way = std::ranges::find_if(segments_, [&](Segment s) { return s.arrives > now(); });
    if (on_its_way == segments_.begin()) {
      return std::unexpected(ending_ && next_arrival() <= now() ? *ending_ : io::Error::would_block);
    }
    const std::size_t count = unread_.size() - (written_ - std::prev(on_its_way)->end);
    buffer.append(unread_, 0, count);
    unread_.erase(0, count);
    segments_.erase(segments_.begin(), on_its_way);
    drained_.notify();
    return {};
  }

  io::Wait readable() { return arrived_.wait(next_arrival()); }
  io::Wait writable() { return drained_.wait(reader_known_gone_); }

  void end(io::Error ending) {
    if (ending_) return;
    ending_ = ending;
    arrived_.notify(schedule_arrival());
  }

  /// A reset overtakes some of the bytes on their way.
  void reset() {
    const auto on_its_way = std::ranges::find_if(segments_, [&](Segment s) { return s.arrives > now(); });
    const std::uint64_t lost = random_.below(static_cast<std::uint64_t>(segments_.end() - on_its_way) + 1);
    segments_.resize(segments_.size() - lost);
    end(io::Error::reset);
  }

  /// As on a real network, the writer finds out only after a while.
  void reader_left() {
    reader_known_gone_ = std::min(reader_known_gone_, now() + delay());
    drained_.notify(reader_known_gone_);
  }

 private:
  struct Segment {
    io::Instant arrives;
    /// The count of bytes written up to this segment's last.
    std::size_t end = 0;
  };

  io::Instant now() const { return writer_.clock.now(); }
  io::Duration delay() { return random_.between(weather_.least_delay, weather_.most_delay); }

  io::Instant next_arrival() const {
    if (!segments_.empty()) return segments_.front().arrives;
    return ending_ ? last_arrival_ : io::never;
  }

  io::Instant schedule_arrival() {
    last_arrival_ = std::max(last_arrival_ + io::Duration(1), now() + delay());
    return last_arrival_;
  }

  void send(std::string_view bytes) {
    unread_ += bytes;
    for (std::size_t left = bytes.size(); left > 0;) {
      const bool split = random_.below(100) < weather_.split_percent;
      const std::size_t size = split ? 1 + random_.below(left) : left;
      left -= size;
      written_ += size;
      segments_.push_back({.arrives = schedule_arrival(), .end = written_});
    }
    arrived_.notify(next_arrival());
  }

  Weather weather_;
  SeededRandom random_;
  LinkEnd writer_;
  io::Signal arrived_;
  io::Signal drained_;
  std::string unread_;
  std::vector<Segment> segments_;
  std::size_t written_ = 0;
  io::Instant last_arrival_;
  io::Instant reader_known_gone_ = io::never;
  std::optional<io::Error> ending_;
};

class LinkStream final : public io::Stream {
 public:
  LinkStream(std::shared_ptr<Pipe> in, std::shared_ptr<Pipe> out)
      : in_(std::move(in)), out_(std::move(out)) {}
  ~LinkStream() override {
    out_->end(io::Error::closed);
    in_->reader_left();
  }

  io::Result<> try_read(std::string& buffer) override {
    if (was_reset_) return std::unexpected(io::Error::reset);
    return in_->read(buffer);
  }
  io::Result<std::size_t> try_write(std::string_view bytes) override { return out_->write(bytes); }
  io::Wait readable() override { return in_->readable(); }
  io::Wait writable() override { return out_->writable(); }
  void close_output() override { out_->end(io::Error::closed); }
  void reset() override {
    was_reset_ = true;
    out_->reset();
    in_->reader_left();
  }

 private:
  std::shared_ptr<Pipe> in_;
  std::shared_ptr<Pipe> out_;
  bool was_reset_ = false;
};

}  // namespace

std::pair<std::unique_ptr<io::Stream>, std::unique_ptr<io::Stream>> make_link(const Weather& weather,
                                                                              const SeededRandom& random,
                                                                              LinkEnd first, LinkEnd second) {
  io::Clock& first_clock = first.clock;
  const auto forth = std::make_shared<Pipe>(weather, random.branch(0), std::move(first), second.clock);
  const auto back = std::make_shared<Pipe>(weather, random.branch(1), std::move(second), first_clock);
  return {std::make_unique<LinkStream>(back, forth), std::make_unique<LinkStream>(forth, back)};
}

}  // namespace quotasim::sim
