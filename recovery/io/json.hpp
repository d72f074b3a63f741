#pragma once

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "recovery/io/json_writer.hpp"

/// JSON as trees. A heavy header: include it from source files, where a protocol is decoded.
namespace recovery::io::json {

using Array = boost::json::array;
using Object = boost::json::object;
using Value = boost::json::value;
using boost::json::serialize;

inline constexpr std::size_t depth_limit = 256;

/// Reads a value that a peer sent. Whatever is missing or of another type reads as empty.
class View {
 public:
  View() = default;
  View(const Value& value) : value_(&value) {}  // NOLINT(google-explicit-constructor): loops bind to it
  View(Value&&) = delete;
  View(Document&&) = delete;

  View operator[](std::string_view key) const;
  std::span<const Value> items() const;
  std::string_view text() const;
  std::optional<std::int64_t> integer() const;
  std::optional<bool> boolean() const;

  bool is_null() const { return value_ == nullptr || value_->is_null(); }
  bool is_text() const { return value_ != nullptr && value_->is_string(); }
  bool is_object() const { return value_ != nullptr && value_->is_object(); }
  Value copy() const;
  Text written() const;

 protected:
  const Value* value_ = nullptr;
};

/// A text that was read, with the memory of its values, which all ends at once.
class Document : public View {
 public:
  /// It is null if the text is not JSON, or is nested deeper than the limit.
  explicit Document(std::string_view text);

 private:
  std::unique_ptr<boost::json::memory_resource> memory_;
};

/// The same as a tree that can be changed.
inline Value parse(std::string_view text) { return Document(text).copy(); }

}  // namespace recovery::io::json
