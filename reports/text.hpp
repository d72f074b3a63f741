#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Text for a terminal.
namespace quotasim::reports {

/// Shows control characters and bytes that are not UTF-8 as escapes, so that no text can steer the terminal.
std::string printable(std::string_view text);
/// The same, but line feeds stay.
std::string printable_lines(std::string_view text);
/// A command line that a POSIX shell reads back as these words.
std::string shell_line(const std::vector<std::string>& words);

enum class Tone : unsigned char { plain, good, bad, unsure, quiet, heading };

struct Cell {
  std::string text;
  Tone tone = Tone::plain;
};

/// Gathers a report. Whatever is given to it is made printable.
class Page {
 public:
  explicit Page(bool coloured) : coloured_(coloured) {}

  void line(std::string_view text = "", Tone tone = Tone::plain);
  /// Lines up the cells in columns.
  void table(const std::vector<std::vector<Cell>>& rows, std::string_view indent = "");
  const std::string& text() const { return text_; }

 private:
  void paint(std::string_view text, Tone tone);

  bool coloured_;
  std::string text_;
};

}  // namespace quotasim::reports
