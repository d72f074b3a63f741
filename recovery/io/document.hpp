#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "recovery/io/names.hpp"
#include "recovery/io/time.hpp"

namespace recovery::io {

/// Something that a user gave us is wrong. The message names the file, the place and the cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A value in a JSON document that a person wrote. It knows its place, so that each accessor can throw an
/// InputError that points there. Comments, a BOM and CRLF are accepted; a repeated key is not.
class Field {
 public:
  using Words = std::span<const std::string_view>;

  static Field parse(std::string_view text, std::string source_name);
  static Field read_file(const std::filesystem::path& path);

  /// Fails on any other key, naming the nearest right one. Call it before reading members, so that a
  /// misspelt key is not reported as a missing one.
  void allow_keys(Words keys) const;
  void allow_keys(std::initializer_list<std::string_view> keys) const { allow_keys(Words(keys)); }
  const Field& operator[](std::string_view key) const;
  /// Null if the key is absent.
  const Field* find(std::string_view key) const;
  const std::vector<Field>& members() const;
  const std::vector<Field>& items() const;
  const std::string& key() const { return key_; }

  bool is_text() const { return type_ == Type::text; }
  const std::string& text() const;
  const std::string& nonempty_text() const;
  std::vector<std::string> texts() const;
  bool boolean() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  Duration duration() const;
  std::size_t one_of(Words words) const;

  template <class Enum>
  Enum choice() const {
    return static_cast<Enum>(one_of(names_of<Enum>()));
  }

  /// Sets `value` if the key is there, and otherwise leaves its default.
  template <class T>
  void read(std::string_view key, T& value) const {
    if (const Field* member = find(key)) member->store(value);
  }

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  enum class Type : std::uint8_t { null, boolean, integer, fraction, text, list, object };
  class Builder;

  void require(Type type) const;
  void store(std::string& value) const { value = nonempty_text(); }
  void store(bool& value) const { value = boolean(); }
  void store(Duration& value) const { value = duration(); }
  template <class Enum>
    requires std::is_enum_v<Enum>
  void store(Enum& value) const {
    value = choice<Enum>();
  }
  template <class T>
  void store(std::optional<T>& value) const {
    store(value.emplace());
  }

  std::shared_ptr<const std::string> source_;
  std::size_t line_ = 1;
  std::size_t column_ = 1;
  std::string path_;
  std::string key_;
  Type type_ = Type::null;
  std::int64_t number_ = 0;
  std::string text_;
  std::vector<Field> children_;
};

/// The end of a message about a word that is not among `known`: the nearest one, or else a list of them.
std::string suggest(std::string_view word, Field::Words known);

/// Throws InputError if the file cannot be read or is over 4 MiB.
std::string read_text_file(const std::filesystem::path& path);

}  // namespace recovery::io
