#pragma once

#include <memory>
#include <span>
#include <string_view>

namespace recovery::relay {

/// Picks a few scalars out of a JSON text of any size, as it streams by, in bounded memory.
class JsonPicker {
 public:
  /// A longer value is cut to this many bytes.
  static constexpr std::size_t value_limit = 256;

  /// Each path is object keys joined by dots, such as "error.code". There may be 32, and they must outlive
  /// the picker.
  explicit JsonPicker(std::span<const std::string_view> paths);
  JsonPicker(const JsonPicker&) = delete;
  JsonPicker& operator=(const JsonPicker&) = delete;
  ~JsonPicker();

  /// Forgets the last text.
  void restart();
  void feed(std::string_view bytes);
  /// Whether what was fed is one whole JSON value.
  bool finish();

  /// A string's text or a number's whole part. Empty for anything else.
  std::string_view operator[](std::string_view path) const;

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace recovery::relay
