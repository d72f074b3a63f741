#pragma once

#include <string>
#include <string_view>

namespace recovery::io {

/// A key or token. It cannot be printed or stored by accident.
class Secret {
 public:
  Secret() = default;
  explicit Secret(std::string_view text) : text_(text) {}

  const std::string& reveal() const { return text_; }
  bool empty() const { return text_.empty(); }
  /// Takes the same time wherever the first difference is. An empty secret matches nothing.
  bool matches(std::string_view offered) const;

 private:
  std::string text_;
};

}  // namespace recovery::io
