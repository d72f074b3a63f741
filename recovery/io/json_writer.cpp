#include "recovery/io/json_writer.hpp"

#include <array>
#include <boost/json/serializer.hpp>
#include <charconv>

namespace recovery::io::json {
namespace {

/// Takes the closing bracket off, and leaves the place for the next member.
void reopen(std::string& container) {
  if (container.size() == 2) {
    container.pop_back();
  } else {
    container.back() = ',';
  }
}

}  // namespace

void Piece::append_to(std::string& output) const {
  if (form_ == Form::verbatim) {
    output += bytes_;
  } else if (form_ == Form::number) {
    std::array<char, longest_number> digits;
    output.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number_).ptr);
  } else {
    std::array<char, 4096> buffer;
    boost::json::serializer serializer;
    serializer.reset(boost::json::string_view(bytes_));
    while (!serializer.done()) output += serializer.read(buffer.data(), buffer.size());
  }
}

Text::Text(Piece value) {
  bytes_.clear();
  value.append_to(bytes_);
}

void Fields::add(List fields) {
  constexpr std::size_t punctuation = std::string_view(R"("":,)").size();
  std::size_t size = bytes_.size();
  for (const Field& field : fields) size += field.name.text.size() + punctuation + field.value.size_hint();
  bytes_.reserve(size);
  for (const Field& field : fields) {
    reopen(bytes_);
    if (field.name.is_plain) {
      bytes_ += '"';
      bytes_ += field.name.text;
      bytes_ += '"';
    } else {
      Piece(field.name.text).append_to(bytes_);
    }
    bytes_ += ':';
    field.value.append_to(bytes_);
    bytes_ += '}';
  }
}

void Fields::add_all(const Fields& others) {
  if (others.empty()) return;
  reopen(bytes_);
  bytes_.append(others.bytes_, 1);
}

void Items::add(Piece item) {
  bytes_.reserve(bytes_.size() + 1 + item.size_hint());
  reopen(bytes_);
  item.append_to(bytes_);
  bytes_ += ']';
}

}  // namespace recovery::io::json
