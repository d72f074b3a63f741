#include "recovery/io/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>
#include <spanstream>

namespace recovery::io {
namespace {

constexpr std::size_t size_limit = std::size_t{4} << 20U;
constexpr std::size_t depth_limit = 32;
constexpr std::size_t key_limit = 256;

/// Quoted and escaped, so that a user's text cannot steer the terminal that shows the message.
std::string in_quotes(std::string_view text) {
  constexpr std::size_t shown = 80;
  return nlohmann::json(text.substr(0, shown)).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// Two swapped letters count as one edit, since that is the commonest slip.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(from[i]) == std::tolower(to[j]);
  };
  std::vector<std::vector<std::size_t>> edits(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  std::iota(edits[0].begin(), edits[0].end(), 0);
  for (std::size_t i = 0; i < from.size(); ++i) {
    edits[i + 1][0] = i + 1;
    for (std::size_t j = 0; j < to.size(); ++j) {
      std::size_t& best = edits[i + 1][j + 1];
      best = std::min({edits[i][j] + (same(i, j) ? 0 : 1), edits[i][j + 1] + 1, edits[i + 1][j] + 1});
      if (i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j)) best = std::min(best, edits[i - 1][j - 1] + 1);
    }
  }
  return edits.back().back();
}

}  // namespace

std::string suggest(std::string_view word, Field::Words known) {
  if (known.empty()) return "there are none";
  word = word.substr(0, key_limit);
  const auto distance = [&](std::string_view candidate) { return edit_distance(word, candidate); };
  const std::string_view nearest = *std::ranges::min_element(known, {}, distance);
  constexpr std::size_t longest_list = 25;
  if (distance(nearest) <= std::max<std::size_t>(2, nearest.size() / 3) || known.size() > longest_list) {
    return fmt::format("did you mean {}?", in_quotes(nearest));
  }
  return fmt::format("the nearest is {}, out of: {}", in_quotes(nearest), fmt::join(known, ", "));
}

std::string read_text_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 16384> block{};
  while (file && text.size() <= size_limit) {
    text.append(block.data(), static_cast<std::size_t>(file.read(block.data(), block.size()).gcount()));
  }
  if (text.size() > size_limit) throw InputError(fmt::format("{}: the file is over 4 MiB", path.string()));
  if (!file.eof()) {
    throw InputError(
        fmt::format("{}: cannot read it: {}", path.string(), std::generic_category().message(errno)));
  }
  return text;
}

/// Builds the tree from nlohmann's events. It reads through a stream, whose position gives each value's
/// place.
class Field::Builder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  Builder(std::string_view text, std::string source_name) : text_(text), input_(text) {
    here_.source_ = std::make_shared<const std::string>(std::move(source_name));
  }

  Field build() && {
    nlohmann::json::sax_parse(input_, this, nlohmann::json::input_format_t::json, /*strict=*/true,
                              /*ignore_comments=*/true);
    // nlohmann takes a NUL byte for the end of the input, and would drop what follows unseen.
    if (text_.contains('\0')) here_.fail("not valid JSON: it holds a NUL byte");
    return std::move(root_);
  }

  bool null() override { return add(Type::null); }
  bool boolean(bool value) override { return add(Type::boolean, value ? 1 : 0); }
  bool number_integer(number_integer_t value) override { return add(Type::integer, value); }
  bool number_unsigned(number_unsigned_t value) override {
    return std::in_range<std::int64_t>(value) ? add(Type::integer, static_cast<std::int64_t>(value))
                                              : add(Type::fraction);
  }
  bool number_float(number_float_t value, const string_t& /*text*/) override {
    // Many tools write a whole number as 2.0.
    const bool is_whole = std::trunc(value) == value && std::abs(value) < 1e15;
    return is_whole ? add(Type::integer, static_cast<std::int64_t>(value)) : add(Type::fraction);
  }
  bool string(string_t& value) override { return add(Type::text, 0, std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return add(Type::object); }
  bool start_array(std::size_t /*size*/) override { return add(Type::list); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }

  bool key(string_t& name) override {
    move_to(position() - std::min(position(), name.size() + 2));
    if (name.size() > key_limit) here_.fail("a key is over 256 bytes long");
    if (!open_.back().keys.insert(name).second) {
      here_.fail(fmt::format("the key {} appears twice", in_quotes(name)));
    }
    key_ = std::move(name);
    return true;
  }

  bool parse_error(std::size_t offset, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    move_to(std::min(offset - 1, text_.size()));
    std::string_view cause = error.what();
    if (const auto detail = cause.find(" - "); detail != std::string_view::npos) {
      cause.remove_prefix(detail + 3);
    }
    cause = cause.substr(0, cause.find("; last read"));
    const std::string_view before = text_.substr(0, offset_);
    const bool after_comma = before.substr(0, before.find_last_not_of(" \t\r\n") + 1).ends_with(',');
    if (after_comma && (cause.starts_with("unexpected '}'") || cause.starts_with("unexpected ']'"))) {
      cause = "remove the comma before this bracket";
    }
    if (text_.substr(offset_).starts_with("“") || text_.substr(offset_).starts_with("”")) {
      cause = "use straight quotes, not curly ones";
    }
    here_.fail(fmt::format("not valid JSON in UTF-8: {}", cause));
  }

 private:
  struct Open {
    Field* field;
    std::set<std::string> keys;
  };

  std::size_t position() {
    return static_cast<std::size_t>(input_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
  }

  void move_to(std::size_t offset) {
    for (; offset_ < offset; ++offset_) {
      if (text_[offset_] == '\n') {
        ++here_.line_;
        here_.column_ = 1;
      } else if ((static_cast<unsigned char>(text_[offset_]) & 0xc0U) != 0x80U) {
        ++here_.column_;
      }
    }
  }

  bool add(Type type, std::int64_t number = 0, std::string text = {}) {
    Field* parent = open_.empty() ? nullptr : open_.back().field;
    const bool is_member = parent != nullptr && parent->type_ == Type::object;
    if (!is_member) move_to(position() - std::min(position(), type == Type::text ? text.size() + 2 : 1));
    Field& field = parent != nullptr ? parent->children_.emplace_back(here_) : (root_ = here_);
    field.type_ = type;
    field.number_ = number;
    field.text_ = std::move(text);
    if (is_member) {
      const std::string shown = in_quotes(key_);
      field.path_ = parent->path_ + (parent->path_.empty() ? "" : ".") + shown.substr(1, shown.size() - 2);
      field.key_ = std::move(key_);
    } else if (parent != nullptr) {
      field.path_ = fmt::format("{}[{}]", parent->path_, parent->children_.size() - 1);
    }
    if (type == Type::object || type == Type::list) open_.push_back({.field = &field});
    if (open_.size() > depth_limit) here_.fail("nested more than 32 levels deep");
    return true;
  }

  std::string_view text_;
  std::ispanstream input_;
  std::size_t offset_ = 0;
  Field here_;
  Field root_;
  std::vector<Open> open_;
  std::string key_;
};

Field Field::parse(std::string_view text, std::string source_name) {
  return Builder(text, std::move(source_name)).build();
}

Field Field::read_file(const std::filesystem::path& path) {
  return parse(read_text_file(path), path.string());
}

void Field::fail(std::string_view cause) const {
  throw InputError(
      fmt::format("{}:{}:{}: {}{}{}", *source_, line_, column_, path_, path_.empty() ? "" : ": ", cause));
}

void Field::require(Type type) const {
  static constexpr std::array<std::string_view, 7> names{
      "null",           "true or false", "a whole number", "a fraction or a huge number",
      "text in quotes", "a list",        "an object"};
  if (type_ == type) return;
  fail(fmt::format("expected {}, found {}", names.at(std::to_underlying(type)),
                   names.at(std::to_underlying(type_))));
}

void Field::allow_keys(Words keys) const {
  for (const Field& member : members()) {
    if (std::ranges::count(keys, member.key_) == 0) {
      member.fail(fmt::format("unknown key {}; {}", in_quotes(member.key_), suggest(member.key_, keys)));
    }
  }
}

const Field* Field::find(std::string_view key) const {
  const auto found = std::ranges::find(members(), key, &Field::key_);
  return found != children_.end() ? &*found : nullptr;
}

const Field& Field::operator[](std::string_view key) const {
  const Field* member = find(key);
  if (member == nullptr) fail(fmt::format("the key {} is missing", in_quotes(key)));
  return *member;
}

const std::vector<Field>& Field::members() const {
  require(Type::object);
  return children_;
}

const std::vector<Field>& Field::items() const {
  require(Type::list);
  return children_;
}

const std::string& Field::text() const {
  require(Type::text);
  return text_;
}

const std::string& Field::nonempty_text() const {
  if (text().empty()) fail("must not be empty");
  return text_;
}

std::vector<std::string> Field::texts() const {
  std::vector<std::string> all;
  for (const Field& item : items()) all.push_back(item.text());
  return all;
}

bool Field::boolean() const {
  require(Type::boolean);
  return number_ != 0;
}

std::int64_t Field::integer(std::int64_t least, std::int64_t most) const {
  require(Type::integer);
  if (number_ < least || number_ > most) fail(fmt::format("must be from {} to {}", least, most));
  return number_;
}

Duration Field::duration() const {
  const auto duration = is_text() ? parse_duration(text_) : std::nullopt;
  if (!duration) fail(R"(expected a duration with its unit, such as "90s" or "1h30m", of at most a year)");
  return *duration;
}

std::size_t Field::one_of(Words words) const {
  const auto found = std::ranges::find(words, text());
  if (found == words.end()) {
    fail(fmt::format("unknown value {}; {}", in_quotes(text_), suggest(text_, words)));
  }
  return static_cast<std::size_t>(found - words.begin());
}

}  // namespace recovery::io
