#include "recovery/relay/stream_observer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace recovery::relay {
namespace {

constexpr std::size_t slice_size = 4096;
/// A longer frame is read as it comes, since its start could not be kept until its end shows what it is.
constexpr std::size_t skimmed_limit = 26'000;
constexpr std::string_view data_field = "data:";
constexpr std::string_view data_field_after_bom =
    "\xEF\xBB\xBF"
    "data:";

constexpr std::string_view error_string = R"("error")";
constexpr std::size_t block_size = 128;
constexpr std::size_t padding = block_size + error_string.size();

/// Every error shape has the string "error", as a value or as the key of an object, unless escapes spell some
/// of its letters. No line end can stand inside either.
bool is_suspect(std::string_view text) {
  return (text.starts_with(error_string) && !text.substr(error_string.size()).starts_with(":null")) ||
         text.starts_with("\\u006") || text.starts_with("\\u007");
}

/// Without a branch and of a fixed length, so that the compiler does it in a few vector steps.
bool may_hold_suspect(const char* block) {
  unsigned char found = 0;
  for (std::size_t place = 0; place < block_size; ++place) {
    const auto is = [&](std::size_t offset, char letter) {
      return static_cast<unsigned char>(block[place + offset] == letter);
    };
    found |= static_cast<unsigned char>((is(0, '"') & is(2, 'r') & is(3, 'r')) | (is(0, '\\') & is(3, '0')));
  }
  return found != 0;
}

/// The text must be followed by `padding` readable bytes. Gives its size if it has none.
std::size_t first_suspect(std::string_view text, std::size_t from) {
  for (std::size_t block = from; block < text.size(); block += block_size) {
    if (!may_hold_suspect(&text[block])) continue;
    for (std::size_t place = block; place < std::min(block + block_size, text.size()); ++place) {
      if (is_suspect(text.substr(place))) return place;
    }
  }
  return text.size();
}

/// The place after the last blank line that ends in a line feed at `from` or later, or else 0.
std::size_t after_last_blank_line(std::string_view text, std::size_t from) {
  while (text.size() > from) {
    const auto* feed = static_cast<const char*>(::memrchr(&text[from], '\n', text.size() - from));
    if (feed == nullptr) break;
    text = text.substr(0, static_cast<std::size_t>(feed - text.data()));
    if (text.ends_with('\n') || text.ends_with("\n\r")) return text.size() + 1;
  }
  return 0;
}

}  // namespace

std::optional<Refusal> StreamObserver::observe(std::string_view bytes, io::WallTime now) {
  if (found_) return std::nullopt;
  while (!bytes.empty() && !found_) {
    std::string_view slice = bytes.substr(0, slice_size);
    if (is_inside_read_frame_) {
      // A line at a time, to go back to skimming as soon as the frame ends.
      slice = slice.substr(0, std::min(slice.find('\n'), slice.size()) + 1);
      read(slice, now);
    } else {
      skim(slice, now);
    }
    bytes.remove_prefix(slice.size());
  }
  return found_;
}

void StreamObserver::skim(std::string_view bytes, io::WallTime now) {
  const std::size_t had = skimmed_.size();
  const std::size_t size = had + bytes.size();
  // Doubling could take it past the bound on memory.
  if (size + padding > skimmed_.capacity() && size > slice_size) {
    skimmed_.reserve(skimmed_limit + slice_size + padding);
  }
  skimmed_.append(bytes).append(padding, '\0');
  const std::string_view text(skimmed_.data(), size);
  const std::size_t suspect = first_suspect(text, had - std::min(had, error_string.size() - 1));
  const std::size_t frame = after_last_blank_line(text.substr(0, suspect), had);
  if (frame > 0) first_line_ = after_carriage_return_ = false;
  if (suspect == size && size - frame <= skimmed_limit) {
    skimmed_.resize(size);
    skimmed_.erase(0, frame);
  } else {
    read(text.substr(frame), now);
    skimmed_.clear();
  }
}

void StreamObserver::read(std::string_view bytes, io::WallTime now) {
  if (!reader_) reader_.emplace();
  // Each is looked for again only once it is passed, or a stream without one would be searched once a line.
  std::size_t line_feed = bytes.find('\n');
  std::size_t carriage_return = bytes.find('\r');
  for (std::size_t start = 0; start < bytes.size() && !found_;) {
    if (line_feed < start) line_feed = bytes.find('\n', start);
    if (carriage_return < start) carriage_return = bytes.find('\r', start);
    if (std::exchange(after_carriage_return_, false) && line_feed == start) {
      ++start;
      continue;
    }
    const std::size_t end = std::min({line_feed, carriage_return, bytes.size()});
    is_inside_read_frame_ = true;
    take_line_part(bytes.substr(start, end - start));
    if (end == bytes.size()) break;
    after_carriage_return_ = end == carriage_return;
    start = end + 1;
    end_line(now);
  }
}

void StreamObserver::take_line_part(std::string_view part) {
  while (place_ == Place::field_name && !part.empty()) {
    const char letter = part.front();
    part.remove_prefix(1);
    field_name_ += letter;
    if (letter != ':' && field_name_.size() < data_field_after_bom.size()) continue;
    const bool is_data = field_name_ == data_field || (first_line_ && field_name_ == data_field_after_bom);
    place_ = is_data ? Place::data : Place::other_field;
  }
  // The space that may follow the colon stays: it means nothing to JSON.
  if (place_ == Place::data) reader_->feed(part);
}

void StreamObserver::end_line(io::WallTime now) {
  if (place_ == Place::data) reader_->feed("\n");
  if (field_name_.empty()) {
    found_ = reader_->finish(now);
    is_inside_read_frame_ = false;
  }
  place_ = Place::field_name;
  field_name_.clear();
  first_line_ = false;
}

}  // namespace recovery::relay
