#include "recovery/io/json.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>

namespace recovery::io::json {

Document::Document(std::string_view text) {
  constexpr std::size_t largest_first_block = 65536;
  auto memory =
      std::make_unique<boost::json::monotonic_resource>(std::min(4 * text.size(), largest_first_block));
  boost::json::parse_options options;
  options.max_depth = depth_limit;
  boost::json::error_code error;
  value_ = new (memory->allocate(sizeof(Value), alignof(Value)))
      Value(boost::json::parse(text, error, memory.get(), options));
  memory_ = std::move(memory);
}

View View::operator[](std::string_view key) const {
  const Value* member = is_object() ? value_->get_object().if_contains(key) : nullptr;
  return member != nullptr ? View(*member) : View();
}

std::span<const Value> View::items() const {
  if (value_ == nullptr || !value_->is_array()) return {};
  return {value_->get_array().data(), value_->get_array().size()};
}

std::string_view View::text() const { return is_text() ? std::string_view(value_->get_string()) : ""; }

std::optional<std::int64_t> View::integer() const {
  if (value_ == nullptr || !value_->is_int64()) return std::nullopt;
  return value_->get_int64();
}

std::optional<bool> View::boolean() const {
  if (value_ == nullptr || !value_->is_bool()) return std::nullopt;
  return value_->get_bool();
}

Value View::copy() const { return value_ != nullptr ? Value(*value_, boost::json::storage_ptr()) : Value(); }

Text View::written() const {
  Text text;
  if (value_ != nullptr) text.bytes_ = serialize(*value_);
  return text;
}

}  // namespace recovery::io::json
