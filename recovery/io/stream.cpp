#include "recovery/io/stream.hpp"

#include <utility>

namespace recovery::io {

Task<Result<>> Stream::read(std::string& buffer) {
  if (seems_drained()) co_await readable();
  while (true) {
    const Result<> got = try_read(buffer);
    if (got || got.error() != Error::would_block) co_return got;
    co_await readable();
  }
}

Task<Result<>> Stream::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const Result<std::size_t> taken = try_write(bytes);
    if (taken) {
      bytes.remove_prefix(*taken);
    } else if (taken.error() == Error::would_block) {
      co_await writable();
    } else {
      co_return std::unexpected(taken.error());
    }
  }
  co_return Result<>();
}

Task<Result<std::string_view>> LineReader::next() {
  std::size_t end = buffer_.find('\n', consumed_);
  while (end == std::string::npos) {
    buffer_.erase(0, std::exchange(consumed_, 0));
    const std::size_t searched = buffer_.size();
    if (searched > longest_) co_return std::unexpected(Error::too_large);
    const Result<> got = co_await stream_.read(buffer_);
    if (!got) co_return std::unexpected(got.error());
    end = buffer_.find('\n', searched);
  }
  const std::size_t start = std::exchange(consumed_, end + 1);
  co_return std::string_view(buffer_).substr(start, end - start);
}

void Outbox::post(std::string_view bytes) {
  if (backlog_.empty() && !pumping_) bytes.remove_prefix(stream_.try_write(bytes).value_or(0));
  if (bytes.empty()) return;
  backlog_ += bytes;
  posted_.notify();
}

Task<> Outbox::pump() {
  while (true) {
    while (backlog_.empty()) co_await posted_.wait();
    const std::string batch = std::exchange(backlog_, std::string());
    pumping_ = true;
    const Result<> written = co_await stream_.write(batch);
    if (!written) co_return;
    pumping_ = false;
  }
}

}  // namespace recovery::io
