#pragma once

#include "recovery/io/host.hpp"
#include "recovery/io/task_group.hpp"

namespace quotasim::subjects {

namespace io = recovery::io;

/// One of a subject's commands while it runs, with its output kept. It dies with this object, and so does all
/// that it started.
class Child : io::Pinned {
 public:
  /// `preload` is for LD_PRELOAD.
  Child(const io::Host& host, io::Command command, const std::string& preload, std::string& output);
  ~Child();

  std::optional<int> exit_code() const { return exit_code_; }
  /// Whether it waits for input or for time, and not for a core or a disk.
  bool sleeps() const;
  void close_input() { process_->pipes().close_output(); }
  /// Sends SIGTERM and waits a moment, so that it can flush what it has buffered.
  io::Task<> stop_politely();
  /// Takes in the output that has not been read yet.
  void catch_up();

 private:
  io::Task<> keep_output();
  io::Task<> watch_exit();
  void trim_output();

  io::Clock& clock_;
  std::unique_ptr<io::Process> process_;
  int pid_ = 0;
  std::string& output_;
  std::optional<int> exit_code_;
  io::TaskGroup tasks_;
};

struct Finished {
  int code = 0;
  std::string output;
};

/// Throws runner::Interrupted.
Finished run_to_end(io::Command command);

/// The last lines of a program's output, worded to follow a message.
std::string last_words_in(std::string_view output);

}  // namespace quotasim::subjects
