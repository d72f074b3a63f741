#include "recovery/io/json.hpp"

#include <boost/json/parse.hpp>

namespace recovery::io::json {

Value parse(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = depth_limit;
  boost::json::error_code error;
  return boost::json::parse(text, error, {}, options);
}

View View::operator[](std::string_view key) const {
  const Value* member = is_object() ? value_->get_object().if_contains(key) : nullptr;
  return member != nullptr ? View(*member) : View();
}

const Array& View::items() const {
  static const Array none;
  return value_ != nullptr && value_->is_array() ? value_->get_array() : none;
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

Value View::copy() const { return value_ != nullptr ? *value_ : Value(); }

}  // namespace recovery::io::json
