#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

/// JSON that is written as it is built. A tree would cost several times as much, only to be thrown away.
namespace recovery::io::json {

class Document;
class Text;

// NOLINTBEGIN(google-explicit-constructor): the conversions are what lets a list in braces read like JSON

/// Anything that can stand as a value. It refers to what it was made from, so it serves only as an argument.
class Piece {
 public:
  Piece(std::nullptr_t) : bytes_("null") {}
  Piece(std::same_as<bool> auto truth) : bytes_(truth ? "true" : "false") {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Piece(Integer number) : form_(Form::number), number_(static_cast<std::int64_t>(number)) {}
  Piece(std::string_view text) : form_(Form::quoted), bytes_(text) {}
  Piece(const std::string& text) : Piece(std::string_view(text)) {}
  Piece(const char* text) : Piece(std::string_view(text)) {}
  Piece(const Text& written);
  /// An absent one is null.
  template <class T>
  Piece(const std::optional<T>& value) : Piece(value ? Piece(*value) : Piece(nullptr)) {}

  void append_to(std::string& output) const;
  /// Too low only for a text that needs escapes.
  std::size_t size_hint() const { return form_ == Form::number ? longest_number : bytes_.size() + 2; }

 private:
  enum class Form : std::uint8_t { verbatim, quoted, number };
  static constexpr std::size_t longest_number = 20;

  Form form_ = Form::verbatim;
  std::string_view bytes_;
  std::int64_t number_ = 0;
};

/// A field's name. One that is a literal is shown to need no escapes when it is compiled.
struct Name {
  consteval Name(const char* literal) : text(literal), is_plain(true) {
    for (const char letter : text) is_plain = is_plain && letter >= ' ' && letter != '"' && letter != '\\';
  }
  Name(std::string_view any) : text(any) {}
  Name(const std::string& any) : text(any) {}

  std::string_view text;
  bool is_plain = false;
};

// NOLINTEND(google-explicit-constructor)

/// One whole value.
class Text {
 public:
  Text() = default;
  explicit Text(Piece value);

  const std::string& bytes() const& { return bytes_; }
  std::string bytes() && { return std::move(bytes_); }

 protected:
  friend class View;

  std::string bytes_ = "null";
};

inline Piece::Piece(const Text& written) : bytes_(written.bytes()) {}

/// An object. It does not look for a name that it has already.
class Fields : public Text {
 public:
  struct Field {
    Name name;
    Piece value;
  };
  using List = std::initializer_list<Field>;

  Fields() { bytes_ = "{}"; }
  Fields(List fields) : Fields() { add(fields); }

  void add(List fields);
  void add(Name name, Piece value) { add({{.name = name, .value = value}}); }
  void add_all(const Fields& others);
  bool empty() const { return bytes_.size() == 2; }
};

/// An array.
class Items : public Text {
 public:
  Items() { bytes_ = "[]"; }
  Items(std::initializer_list<Piece> items) : Items() {
    for (const Piece item : items) add(item);
  }

  void add(Piece item);
  bool empty() const { return bytes_.size() == 2; }
};

}  // namespace recovery::io::json
