#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace recovery::io {

/// A textual id that cannot be passed where an id of another kind is wanted.
template <class Tag>
class Id {
 public:
  Id() = default;
  explicit Id(std::string_view text) : text_(text) {}

  const std::string& text() const { return text_; }
  bool empty() const { return text_.empty(); }
  auto operator<=>(const Id&) const = default;

 private:
  std::string text_;
};

}  // namespace recovery::io
