#pragma once

#include <filesystem>
#include <set>

#include "recovery/io/real/machine.hpp"
#include "recovery/io/task_group.hpp"

namespace quotasim::subjects {

namespace io = recovery::io;

/// One of a subject's commands while it runs, with its output kept. It dies with this object, and so does all
/// that it started.
class Child : io::Pinned {
 public:
  /// Throws runner::SubjectUnusable if it cannot be started.
  Child(const io::Host& host, io::Command command, const std::filesystem::path& folder, std::string& output);

  ~Child();

  io::ProcessId id() const { return process_->id(); }
  std::optional<int> exit_code() const { return exit_code_; }
  io::Task<int> finish();
  /// Sends SIGTERM and waits a moment, so that it can flush what it has buffered.
  io::Task<> stop_politely();

  /// Takes in the output that has not been read yet.
  void catch_up();
  /// The last lines of its output, worded to follow a message.
  std::string last_words();

 private:
  io::Task<> keep_output();
  io::Task<> watch_exit();
  void trim_output();

  io::Clock& clock_;
  std::set<int> earlier_children_;
  std::unique_ptr<io::Process> process_;
  std::string& output_;
  std::optional<int> exit_code_;
  io::TaskGroup tasks_;
};

/// The user asked us to stop. Unwinding ends the subject's processes and removes its scratch folder.
class Interrupted : public std::exception {};

void run_unless_interrupted(io::real::Machine& machine, io::Task<> task);

/// Throws runner::SubjectUnusable unless the command succeeds.
void run_build(const std::vector<std::string>& command, const std::filesystem::path& folder);

}  // namespace quotasim::subjects
