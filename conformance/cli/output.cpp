#include "conformance/cli/output.hpp"

#include <unistd.h>

#include <cstdlib>

#include "conformance/subjects/scratch.hpp"
#include "fixtures/history/history.hpp"
#include "recovery/io/document.hpp"
#include "reports/html.hpp"
#include "reports/junit.hpp"
#include "reports/markdown.hpp"
#include "reports/text.hpp"

namespace quotasim::cli {
namespace {

namespace fs = std::filesystem;
namespace io = recovery::io;

bool is_terminal(int descriptor) {
  const char* kind = ::secure_getenv("TERM");
  return ::isatty(descriptor) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

void tell(const std::string& text) { (void)std::fputs(text.c_str(), stderr); }

}  // namespace

bool wants_colour() {
  const char* no_colour = ::secure_getenv("NO_COLOR");
  return is_terminal(STDOUT_FILENO) && (no_colour == nullptr || *no_colour == '\0');
}

void clear_output(const std::optional<std::string>& folder) {
  if (!folder) return;
  if (folder->empty()) throw io::InputError("--out: the folder's name is empty");
  try {
    for (const char* name : {"result.json", "junit.xml", "summary.md", "report.html"}) {
      subjects::write_file(fs::path(*folder) / name, "");
      fs::remove(fs::path(*folder) / name);
    }
  } catch (const fs::filesystem_error& error) {
    throw io::InputError(fmt::format("--out: cannot write in {}: {}", *folder, error.code().message()));
  }
}

void write_reports(const fs::path& folder, const std::string& result, const std::string& page_data,
                   const reports::Digest& digest) {
  subjects::write_file(folder / "result.json", result);
  subjects::write_file(folder / "junit.xml", reports::to_junit(digest));
  subjects::write_file(folder / "summary.md", reports::to_markdown(digest));
  subjects::write_file(folder / "report.html", reports::to_html(page_data));
}

void Progress::show(const std::string& state) {
  const Clock::time_point now = Clock::now();
  const bool rewrites = is_terminal(STDERR_FILENO);
  if (!rewrites && now - last_shown_ < std::chrono::minutes(1)) return;
  last_shown_ = now;
  clear();
  tell(fmt::format("{} ({}){}", reports::printable(state),
                   history::describe(std::chrono::floor<std::chrono::seconds>(now - start_)),
                   rewrites ? "" : "\n"));
}

void Progress::announce(const std::string& news) {
  clear();
  tell(reports::printable(news) + "\n");
}

void Progress::clear() {
  if (is_terminal(STDERR_FILENO)) tell("\r\x1b[K");
}

}  // namespace quotasim::cli
