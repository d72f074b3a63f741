#include "reports/junit.hpp"

#include <algorithm>
#include <pugixml.hpp>

#include "reports/text.hpp"

namespace quotasim::reports {
namespace {

using Standing = Digest::Standing;

struct TextWriter final : pugi::xml_writer {
  void write(const void* bytes, std::size_t size) override {
    text.append(static_cast<const char*>(bytes), size);
  }
  std::string text;
};

// XML has no way to write most control characters, nor bytes that are not UTF-8.
void set(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = printable(value).c_str();
}

void add_case(pugi::xml_node suite, const Digest::Case& one) {
  pugi::xml_node node = suite.append_child("testcase");
  set(node, "name", one.name);
  set(node, "classname", one.name.substr(0, one.name.rfind('/')));
  set(node, "time", "0");
  const std::string explanation = printable(one.title) + "\n" + plain_text(one.explanation);
  if (one.standing == Standing::skipped) {
    set(node.append_child("skipped"), "message",
        one.explanation.empty() ? one.label : one.explanation.front().text);
  } else if (one.standing > Standing::skipped) {
    const pugi::xml_node trouble = node.append_child(one.standing == Standing::broken ? "failure" : "error");
    set(trouble, "message", one.label);
    set(trouble, "type", one.standing == Standing::broken ? "broken" : "inconclusive");
    trouble.text() = explanation.c_str();
    if (!one.output.empty()) node.append_child("system-out").text() = printable_lines(one.output).c_str();
  } else if (!one.explanation.empty()) {
    node.append_child("system-out").text() = explanation.c_str();
  }
}

}  // namespace

std::string to_junit(const Digest& digest) {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  const auto count = [&](Standing standing) {
    return std::ranges::count(digest.cases, standing, &Digest::Case::standing);
  };
  set(suite, "name", digest.heading);
  suite.append_attribute("tests") = digest.cases.size();
  suite.append_attribute("failures") = count(Standing::broken);
  suite.append_attribute("errors") = count(Standing::unjudged);
  suite.append_attribute("skipped") = count(Standing::skipped);
  set(suite, "time", "0");
  for (const Digest::Case& one : digest.cases) add_case(suite, one);
  TextWriter writer;
  document.save(writer, "  ");
  return std::move(writer.text);
}

}  // namespace quotasim::reports
