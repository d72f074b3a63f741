#pragma once

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <optional>
#include <string_view>

/// JSON on the wire. A heavy header: include it from source files, where a protocol is encoded or decoded.
namespace recovery::io::json {

using Array = boost::json::array;
using Object = boost::json::object;
using Value = boost::json::value;
using boost::json::serialize;

inline constexpr std::size_t depth_limit = 256;

/// Gives null for text that is not JSON, or is nested deeper than that.
Value parse(std::string_view text);

/// Reads a value that a peer sent. Whatever is missing or of another type reads as empty.
class View {
 public:
  View() = default;
  View(const Value& value) : value_(&value) {}  // NOLINT(google-explicit-constructor): loops bind to it
  View(Value&&) = delete;

  View operator[](std::string_view key) const;
  const Array& items() const;
  std::string_view text() const;
  std::optional<std::int64_t> integer() const;
  std::optional<bool> boolean() const;

  bool is_null() const { return value_ == nullptr || value_->is_null(); }
  bool is_text() const { return value_ != nullptr && value_->is_string(); }
  bool is_object() const { return value_ != nullptr && value_->is_object(); }
  Value copy() const;

 private:
  const Value* value_ = nullptr;
};

}  // namespace recovery::io::json
