#include "conformance/subjects/scratch.hpp"

#include <cstdlib>
#include <fstream>

namespace quotasim::subjects {

namespace fs = std::filesystem;

Scratch::Scratch() {
  std::string pattern = fs::absolute(fs::temp_directory_path()) / "quotasim-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) {
    throw fs::filesystem_error("cannot make a scratch folder", pattern, {errno, std::generic_category()});
  }
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void write_file(const fs::path& path, std::string_view text) {
  fs::create_directories(fs::absolute(path).parent_path());
  const fs::path draft = path.string() + ".draft";
  std::ofstream file(draft, std::ios::binary);
  file << text;
  file.close();
  if (!file) throw fs::filesystem_error("cannot write", draft, {errno, std::generic_category()});
  fs::rename(draft, path);
}

const fs::path& own_program() {
  static const fs::path program = fs::read_symlink("/proc/self/exe");
  return program;
}

}  // namespace quotasim::subjects
