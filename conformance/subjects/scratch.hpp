#pragma once

#include <filesystem>
#include <string_view>

#include "recovery/io/pinned.hpp"

namespace quotasim::subjects {

/// A private temporary folder, which goes with all that is in it.
class Scratch : recovery::io::Pinned {
 public:
  Scratch();
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Makes its folders, and replaces the file in one step, so that no reader sees half of it.
void write_file(const std::filesystem::path& path, std::string_view text);

/// The file of `quotasim` itself.
const std::filesystem::path& own_program();

}  // namespace quotasim::subjects
