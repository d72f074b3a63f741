#include "reports/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace quotasim::reports {

std::string printable(std::string_view text) {
  // fmt's debug form is the escaping that we want, except that it also escapes quotes and backslashes.
  std::string shown;
  while (!text.empty()) {
    const std::size_t plain = std::min(text.find_first_of("\"\\"), text.size());
    const std::string quoted = fmt::format("{:?}", text.substr(0, plain));
    shown.append(quoted, 1, quoted.size() - 2).append(text.substr(plain, 1));
    text.remove_prefix(std::min(plain + 1, text.size()));
  }
  return shown;
}

std::string printable_lines(std::string_view text) {
  std::string shown;
  for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find('\n'), text.size());
    shown += printable(text.substr(0, end)) + "\n";
  }
  return shown;
}

std::string shell_line(const std::vector<std::string>& words) {
  const auto is_safe = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || std::string_view("_-./:=@+,").contains(static_cast<char>(byte));
  };
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    if (!word.empty() && std::ranges::all_of(word, is_safe)) {
      line += word;
      continue;
    }
    line += '\'';
    for (const char letter : word) line += letter == '\'' ? R"('\'')" : std::string(1, letter);
    line += '\'';
  }
  return line;
}

void Page::line(std::string_view text, Tone tone) {
  paint(printable(text), tone);
  text_ += '\n';
}

void Page::table(const std::vector<std::vector<Cell>>& rows, std::string_view indent) {
  // fmt pads by the columns that text takes up, which for Chinese is two a letter.
  const auto width_of = [](const std::string& text) {
    return text.size() + text.size() - fmt::formatted_size("{:{}}", text, text.size());
  };
  std::vector<std::size_t> widths;
  for (const std::vector<Cell>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      widths[column] = std::max(widths[column], width_of(printable(row[column].text)));
    }
  }
  for (const std::vector<Cell>& row : rows) {
    text_ += indent;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string text = printable(row[column].text);
      paint(text, row[column].tone);
      if (column + 1 < row.size()) text_.append(widths[column] - width_of(text) + 2, ' ');
    }
    text_ += '\n';
  }
}

void Page::paint(std::string_view text, Tone tone) {
  constexpr std::array codes{"", "32", "31", "33", "2", "1"};
  const bool painted = coloured_ && tone != Tone::plain;
  text_ += painted ? fmt::format("\x1b[{}m{}\x1b[0m", codes.at(std::to_underlying(tone)), text) : text;
}

}  // namespace quotasim::reports
