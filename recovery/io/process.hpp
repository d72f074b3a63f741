#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "recovery/io/id.hpp"
#include "recovery/io/stream.hpp"

namespace recovery::io {

/// Never reused, so it can be stored and asked about after a restart.
using ProcessId = Id<struct ProcessTag>;

struct Command {
  /// The program and its arguments. No shell reads them.
  std::vector<std::string> arguments;
  /// Added to the parent's environment.
  std::map<std::string, std::string> environment;
  /// Taken out of the parent's environment.
  std::vector<std::string> withheld;
  std::string directory;
  /// Whether standard error joins standard output. Otherwise it is dropped: the parent's is a log, and a
  /// child may print anything.
  bool capture_errors = false;
  /// Otherwise the child of a parent that crashed only sees its input close.
  bool dies_with_parent = false;
};

/// Destroying it kills the child and what the child started.
class Process : Pinned {
 public:
  Process() = default;
  virtual ~Process() = default;

  virtual ProcessId id() const = 0;
  /// The child's standard input and output.
  virtual Stream& pipes() = 0;
  virtual void kill() = 0;
  /// The exit code, or 128 plus the signal that ended it.
  virtual Task<int> wait() = 0;
};

class Processes : Pinned {
 public:
  Processes() = default;
  virtual ~Processes() = default;

  /// The error says why the program could not be started.
  virtual std::expected<std::unique_ptr<Process>, std::string> spawn(const Command& command) = 0;
  virtual bool running(const ProcessId& id) = 0;
};

}  // namespace recovery::io
