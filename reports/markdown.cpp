#include "reports/markdown.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/text.hpp"

namespace quotasim::reports {
namespace {

using Standing = Digest::Standing;

/// GitHub takes 65,536 characters in a comment.
constexpr std::size_t section_limit = 18'000;
constexpr std::size_t text_limit = 4000;

std::string shortened(std::string_view text) {
  return text.size() <= text_limit ? std::string(text) : printable_lines(text.substr(0, text_limit)) + "…";
}

std::string fence_around(std::string_view text, std::size_t least) {
  std::string fence(least, '`');
  while (text.contains(fence)) fence += '`';
  return fence;
}

// Only code is safe from all markup, and from the links and mentions that a forge finds in plain text.
std::string code(std::string_view text) {
  const std::string shown = printable(text.substr(0, text_limit / 8));
  return fmt::format("{0} {1} {0}", fence_around(shown, 1), shown);
}

template <class Write>
std::string section(std::string_view heading, const std::vector<const Digest::Case*>& cases, Write write) {
  if (cases.empty()) return "";
  std::string text = fmt::format("\n### {}\n\n", heading);
  std::size_t shown = 0;
  while (shown < cases.size() && text.size() < section_limit) text += write(*cases[shown++]);
  if (shown < cases.size()) {
    text += fmt::format("\n… and {} more, which are in the full report.\n", cases.size() - shown);
  }
  return text;
}

std::string in_a_line(const Digest::Case& one) {
  return fmt::format("- {} {}\n", code(one.name), code(one.label));
}

std::string in_full(const Digest::Case& one) {
  const std::string text = shortened(printable(one.title) + "\n" + plain_text(one.explanation));
  return fmt::format("#### {0} {1}\n\n{2}text\n{3}\n{2}\n\n", code(one.name), code(one.label),
                     fence_around(text, 3), text.substr(0, text.find_last_not_of('\n') + 1));
}

}  // namespace

std::string to_markdown(const Digest& digest) {
  const auto those = [&](Standing standing) {
    std::vector<const Digest::Case*> cases;
    for (const Digest::Case& one : digest.cases) {
      if (one.standing == standing) cases.push_back(&one);
    }
    return cases;
  };
  std::string text = fmt::format("## {}\n\n{}\n", digest.summary, code(digest.heading));
  if (!digest.facts.empty()) text += '\n';
  constexpr std::size_t facts_limit = 10;
  for (std::size_t place = 0; place < std::min(digest.facts.size(), facts_limit); ++place) {
    text += fmt::format("- {}\n", code(digest.facts[place]));
  }
  if (digest.facts.size() > facts_limit) {
    text += fmt::format("- … and {} more\n", digest.facts.size() - facts_limit);
  }
  return text + section("What fails", those(Standing::broken), in_full) +
         section("What has no verdict", those(Standing::unjudged), in_full) +
         section("What does not fail the gate", those(Standing::noteworthy), in_a_line);
}

}  // namespace quotasim::reports
