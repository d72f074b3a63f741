#pragma once

#include <filesystem>
#include <map>

#include "recovery/io/process.hpp"

namespace quotasim::subjects {

/// Moves another process's clock with libfaketime. That can fail silently, as it does for Go and for static
/// programs, so confirm each move before judging by it.
class FakeTime {
 public:
  /// Throws runner::Unsupported if libfaketime is not installed.
  explicit FakeTime(std::filesystem::path offset_file);

  /// For the process to start with.
  std::map<std::string, std::string> environment() const;
  /// In whole milliseconds. It takes effect the next time that the process reads its clock.
  void set_ahead(recovery::io::Duration distance) const;

  /// A killed process leaves libfaketime's shared memory behind, and a later one with its pid could not
  /// start.
  static void clean_up_after(const recovery::io::ProcessId& process);

 private:
  std::filesystem::path offset_file_;
};

}  // namespace quotasim::subjects
