#include "conformance/subjects/secrets.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>

namespace quotasim::subjects {
namespace {

bool sounds_secret(std::string_view name) {
  std::vector<std::string> words;
  boost::algorithm::split(words, name, boost::algorithm::is_any_of("_-"));
  return std::ranges::any_of(words, [](const std::string& word) {
    const auto has = [&](const char* part) { return boost::algorithm::icontains(word, part); };
    return boost::algorithm::istarts_with(word, "key") ||
           std::ranges::any_of(
               std::array{"apikey", "token", "secret", "pass", "auth", "credential", "cookie"}, has);
  });
}

/// Such as "production" or "en_US.UTF-8", which would be masked all over a report.
bool reads_as_words(std::string_view text) {
  return text.size() < 16 &&
         std::ranges::count_if(text, [](unsigned char byte) { return std::isdigit(byte); }) < 2;
}

class Finder {
 public:
  /// Any value may be a secret, whatever its name. So may a part of it, such as the password in an address.
  void add(std::string_view name, const std::string& value) {
    const bool is_telling = sounds_secret(name);
    std::error_code no_file;
    if (value.starts_with('/') && std::filesystem::exists(value.substr(0, value.find(':')), no_file)) return;
    std::vector<std::string> parts;
    boost::algorithm::split(parts, value, boost::algorithm::is_any_of(" \t\r\n,;:@\"'{}?&"));
    if (!value.starts_with(' ') && !value.ends_with(' ')) parts.push_back(value);
    for (const std::string& part : parts) {
      const bool is_in_address = value.contains(fmt::format(":{}@", part));
      const bool may_be_secret =
          (is_telling || is_in_address) ? part.size() >= 4 : part.size() >= 8 && !reads_as_words(part);
      if (may_be_secret && !is_ours(part)) found_.insert(part);
    }
  }

  std::vector<std::string> all() const { return {found_.begin(), found_.end()}; }

 private:
  bool is_ours(const std::string& text) const {
    constexpr std::array<std::string_view, 6> plain{"Bearer", "Basic",       "true",
                                                    "false",  "//127.0.0.1", "127.0.0.1"};
    return std::ranges::count(plain, text) != 0 ||
           std::ranges::any_of(made_up_, [&](const auto& variable) { return text == variable.second; });
  }

  Variables made_up_ = fixed_variables();
  std::set<std::string> found_;
};

}  // namespace

std::vector<std::string> secrets_of(const Program& program) {
  Finder finder;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable(*entry);
    const std::size_t sign = std::min(variable.find('='), variable.size() - 1);
    finder.add(variable.substr(0, sign), std::string(variable.substr(sign + 1)));
  }
  // What quotasim fills in is made up, and so only the text between the variables counts.
  Variables blanks;
  for (const std::string& name : program.variables_used) blanks.emplace(name, " ");
  for (const auto& [name, value] : program.environment) finder.add(name, expand(value, blanks));
  for (const auto& [name, value] : program.headers) {
    if (sounds_secret(name)) finder.add(name, expand(value, blanks));
  }
  return finder.all();
}

}  // namespace quotasim::subjects
