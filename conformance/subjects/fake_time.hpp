#pragma once

#include <filesystem>
#include <map>

#include "recovery/io/time.hpp"

namespace quotasim::subjects {

/// Moves another process's clock with libfaketime. That can fail silently, as it does for Go and for static
/// programs, so confirm a move before judging by any.
class FakeTime {
 public:
  /// Keeps its files in that folder. Throws runner::Unsupported if a library is not installed.
  explicit FakeTime(std::filesystem::path folder);

  /// For the process to start with.
  std::map<std::string, std::string> environment() const;
  std::string preload() const;
  /// In whole milliseconds. It takes effect the next time that the process reads its clock.
  void set_ahead(recovery::io::Duration distance) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace quotasim::subjects
