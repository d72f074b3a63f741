#include "recovery/io/json.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>

namespace recovery::io::json {

Value parse(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = depth_limit;
  boost::json::error_code error;
  // One block for the whole tree, which then costs nothing to free.
  constexpr std::size_t largest_first_block = 65536;
  auto memory = boost::json::make_shared_resource<boost::json::monotonic_resource>(
      std::min(4 * text.size(), largest_first_block));
  return boost::json::parse(text, error, std::move(memory), options);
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

Value View::copy() const { return value_ != nullptr ? Value(*value_, boost::json::storage_ptr()) : Value(); }

}  // namespace recovery::io::json
