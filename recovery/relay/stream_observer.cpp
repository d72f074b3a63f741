#include "recovery/relay/stream_observer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace recovery::relay {
namespace {

constexpr std::size_t held_data_limit = 4096;
constexpr std::string_view data_field = "data:";
constexpr std::string_view data_field_after_bom =
    "\xEF\xBB\xBF"
    "data:";

bool contains(std::string_view text, std::string_view word) {
  return ::memmem(text.data(), text.size(), word.data(), word.size()) != nullptr;
}

/// Every error shape has the string "error" in it, unless escapes spell some of its letters.
bool may_be_an_error(std::string_view json) {
  return contains(json, R"("error")") || (json.contains('\\') && contains(json, "\\u00"));
}

}  // namespace

std::optional<Refusal> StreamObserver::observe(std::string_view bytes, io::WallTime now) {
  // Each is looked for again only once it is passed, or a stream without one would be searched once a line.
  std::size_t line_feed = bytes.find('\n');
  std::size_t carriage_return = bytes.find('\r');
  for (std::size_t start = 0; start < bytes.size() && !reported_;) {
    if (line_feed < start) line_feed = bytes.find('\n', start);
    if (carriage_return < start) carriage_return = bytes.find('\r', start);
    if (std::exchange(after_carriage_return_, false) && line_feed == start) {
      ++start;
      continue;
    }
    const std::size_t end = std::min({line_feed, carriage_return, bytes.size()});
    take_line_part(bytes.substr(start, end - start));
    if (end == bytes.size()) break;
    after_carriage_return_ = end == carriage_return;
    start = end + 1;
    if (auto refusal = end_line(now)) {
      reported_ = true;
      return refusal;
    }
  }
  return std::nullopt;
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
  if (place_ == Place::data) take_data(part);
}

void StreamObserver::take_data(std::string_view data) {
  if (!parsing_ && held_data_.size() + data.size() > held_data_limit) parse_held_data();
  if (parsing_) {
    reader_->feed(data);
  } else {
    held_data_ += data;
  }
}

void StreamObserver::parse_held_data() {
  if (!reader_) reader_.emplace();
  reader_->feed(held_data_);
  parsing_ = true;
}

std::optional<Refusal> StreamObserver::end_line(io::WallTime now) {
  const bool blank = field_name_.empty();
  if (place_ == Place::data) take_data("\n");
  place_ = Place::field_name;
  field_name_.clear();
  first_line_ = false;
  return blank ? end_frame(now) : std::nullopt;
}

std::optional<Refusal> StreamObserver::end_frame(io::WallTime now) {
  if (!parsing_ && may_be_an_error(held_data_)) parse_held_data();
  held_data_.clear();
  return std::exchange(parsing_, false) ? reader_->finish(now) : std::nullopt;
}

}  // namespace recovery::relay
