#include "recovery/relay/json_picker.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/json/basic_parser_impl.hpp>
#include <limits>
#include <vector>

namespace recovery::relay {
namespace {

namespace json = boost::json;

/// Bounds the parser's saved state. No JSON parser in common use reads deeper by default.
constexpr std::size_t depth_limit = 1024;

/// Follows which of the wanted paths the parser is still on, as one bit for each.
class PathFollower {
 public:
  static constexpr std::size_t max_object_size = std::numeric_limits<std::size_t>::max();
  static constexpr std::size_t max_array_size = max_object_size;
  static constexpr std::size_t max_key_size = max_object_size;
  static constexpr std::size_t max_string_size = max_object_size;

  explicit PathFollower(std::span<const std::string_view> paths) : paths_(paths), values_(paths.size()) {}

  std::string_view value(std::string_view path) const {
    return values_.at(static_cast<std::size_t>(std::ranges::find(paths_, path) - paths_.begin()));
  }

  void restart() {
    for (std::string& value : values_) value.clear();
    open_.clear();
    ignored_depth_ = 0;
    key_.clear();
    leads_on_ = {.paths = static_cast<Paths>((std::uint64_t{1} << paths_.size()) - 1)};
    ends_here_ = 0;
  }

  using Text = json::string_view;
  using Code = json::error_code;

  bool on_object_begin(Code& code) {
    if (leads_on_.paths == 0) return on_array_begin(code);
    open_.push_back(std::exchange(leads_on_, {}));
    return end_value();
  }
  bool on_array_begin(Code& /*code*/) {
    ++ignored_depth_;
    return end_value();
  }
  bool on_object_end(std::size_t size, Code& code) {
    if (ignored_depth_ > 0) return on_array_end(size, code);
    open_.pop_back();
    return true;
  }
  bool on_array_end(std::size_t /*size*/, Code& /*code*/) {
    --ignored_depth_;
    return true;
  }

  bool on_key_part(Text part, std::size_t /*size*/, Code& /*code*/) {
    if (ignored_depth_ == 0) append_bounded(key_, part);
    return true;
  }
  bool on_key(Text part, std::size_t size, Code& code) {
    on_key_part(part, size, code);
    if (ignored_depth_ == 0) follow_key();
    return true;
  }

  bool on_string_part(Text part, std::size_t /*size*/, Code& /*code*/) {
    keep(part);
    return true;
  }
  bool on_string(Text part, std::size_t /*size*/, Code& /*code*/) {
    keep(part);
    return end_value();
  }
  bool on_int64(std::int64_t number, Text /*part*/, Code& /*code*/) {
    if (ends_here_ != 0) keep(std::to_string(number));
    return end_value();
  }
  bool on_uint64(std::uint64_t number, Text part, Code& code) {
    return on_double(static_cast<double>(number), part, code);
  }
  bool on_double(double number, Text part, Code& code) {
    constexpr double largest = 9e18;
    return on_int64(std::isnan(number) ? 0 : static_cast<std::int64_t>(std::clamp(number, -largest, largest)),
                    part, code);
  }
  bool on_bool(bool /*value*/, Code& /*code*/) { return end_value(); }
  bool on_null(Code& /*code*/) { return end_value(); }

  static bool on_document_begin(Code& /*code*/) { return true; }
  static bool on_document_end(Code& /*code*/) { return true; }
  static bool on_number_part(Text /*part*/, Code& /*code*/) { return true; }
  static bool on_comment_part(Text /*part*/, Code& /*code*/) { return true; }
  static bool on_comment(Text /*part*/, Code& /*code*/) { return true; }

 private:
  using Paths = std::uint32_t;

  /// The paths that pass through one object, and how many of their letters lead up to it.
  struct Level {
    Paths paths = 0;
    std::size_t matched = 0;
  };

  static void append_bounded(std::string& text, std::string_view part) {
    text += part.substr(0, JsonPicker::value_limit - text.size());
  }

  void follow_key() {
    const Level level = open_.back();
    leads_on_.matched = level.matched + key_.size() + 1;
    for (Paths left = level.paths; left != 0; left &= left - 1) {
      const auto index = static_cast<std::size_t>(std::countr_zero(left));
      const std::string_view rest = paths_[index].substr(level.matched);
      if (rest.substr(0, rest.find('.')) != key_) continue;
      // Of a repeated key, the last counts, as it does for the client's parser.
      values_[index].clear();
      (rest.size() == key_.size() ? ends_here_ : leads_on_.paths) |= Paths{1} << index;
    }
    key_.clear();
  }

  void keep(std::string_view part) {
    if (ends_here_ != 0) {
      append_bounded(values_[static_cast<std::size_t>(std::countr_zero(ends_here_))], part);
    }
  }

  bool end_value() {
    leads_on_ = {};
    ends_here_ = 0;
    return true;
  }

  std::span<const std::string_view> paths_;
  std::vector<std::string> values_;
  std::vector<Level> open_;
  /// How deep we are inside a value that no path enters.
  std::size_t ignored_depth_ = 0;
  std::string key_;
  Level leads_on_;
  Paths ends_here_ = 0;
};

json::parse_options lenient_options() {
  json::parse_options options;
  options.max_depth = depth_limit;
  // Clients decode a stream with replacement characters, and still see its errors.
  options.allow_invalid_utf8 = true;
  return options;
}

}  // namespace

struct JsonPicker::Parser {
  explicit Parser(std::span<const std::string_view> paths) : events(lenient_options(), paths) {}

  void write(bool more, std::string_view bytes) {
    json::error_code error;
    if (!malformed && !events.done()) {
      bytes.remove_prefix(events.write_some(more, bytes.data(), bytes.size(), error));
    }
    malformed = malformed || error || bytes.find_first_not_of(" \t\r\n") != std::string_view::npos;
  }

  json::basic_parser<PathFollower> events;
  bool malformed = false;
};

JsonPicker::JsonPicker(std::span<const std::string_view> paths) : parser_(std::make_unique<Parser>(paths)) {
  restart();
}

JsonPicker::~JsonPicker() = default;

void JsonPicker::restart() {
  parser_->events.reset();
  parser_->events.handler().restart();
  parser_->malformed = false;
}

void JsonPicker::feed(std::string_view bytes) {
  // Boost 1.81 overruns a buffer of 4096 bytes if it resumes inside a \u escape with that much string to
  // come.
  constexpr std::size_t safe_size = 4000;
  for (std::size_t start = 0; start < bytes.size(); start += safe_size) {
    parser_->write(true, bytes.substr(start, safe_size));
  }
}

bool JsonPicker::finish() {
  parser_->write(false, "");
  return !parser_->malformed;
}

std::string_view JsonPicker::operator[](std::string_view path) const {
  return parser_->events.handler().value(path);
}

}  // namespace recovery::relay
