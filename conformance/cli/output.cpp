#include "conformance/cli/output.hpp"

#include <unistd.h>

#include <cstdlib>

#include "recovery/io/document.hpp"

namespace quotasim::cli {

namespace fs = std::filesystem;
namespace io = recovery::io;

bool wants_colour() {
  const char* no_colour = ::secure_getenv("NO_COLOR");
  return ::isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0');
}

fs::path result_file(const std::string& folder) { return fs::path(folder) / "result.json"; }

void clear_output(const std::optional<std::string>& folder) {
  if (!folder) return;
  if (folder->empty()) throw io::InputError("--out: the folder's name is empty");
  try {
    subjects::write_file(result_file(*folder), "");
    fs::remove(result_file(*folder));
  } catch (const fs::filesystem_error& error) {
    throw io::InputError(fmt::format("--out: cannot write in {}: {}", *folder, error.code().message()));
  }
}

}  // namespace quotasim::cli
