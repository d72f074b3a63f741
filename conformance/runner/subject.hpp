#pragma once

#include <functional>
#include <set>
#include <stdexcept>

#include "conformance/scenario/scenario.hpp"
#include "recovery/io/http_message.hpp"
#include "recovery/io/url.hpp"

namespace quotasim::runner {

namespace io = recovery::io;

/// The run cannot be judged.
class NoVerdict : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The subject turned out to lack something that the scenario needs.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The subject does not build or start, so no scenario can be judged.
class SubjectUnusable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What the subject finds around it.
struct Surroundings {
  fixtures::Recorder& recorder;
  fixtures::Points& points;
  /// Whether some exchange or run is being held open on purpose, so that waiting for quiet is pointless.
  std::function<bool()> stalling;
  io::Url upstream;
  // The rest is for a worker.
  io::Url lark;
  io::Url antigravity;
  /// Where to ask about the API pool's capacity.
  io::Url pool;
  std::function<io::Task<int>(io::Stream&)> codex;
};

/// Runs one subject through one scenario, in the simulator or as a real process.
class Driver : io::Pinned {
 public:
  Driver() = default;
  virtual ~Driver() = default;

  /// The machine of one of the harness's own parties.
  virtual io::Host host(history::Party party) = 0;
  virtual void run(io::Task<> story) = 0;

  /// Known before the subject starts.
  virtual io::Url subject_url() = 0;
  /// Starts the library's relay, through which a worker's Codex reaches the API pool. Without a relay, it
  /// calls upstream itself.
  virtual std::optional<io::Url> start_pool(const io::Url& upstream) = 0;
  /// Starts or restarts the subject, and waits until it is ready. The surroundings must last until
  /// `shut_down`.
  virtual io::Task<> start(const Surroundings& surroundings) = 0;
  virtual void crash() = 0;
  /// Moves the wall clock of the subject, and of the executors that share its machine.
  virtual void set_clock_by(io::Duration step) = 0;
  /// Lets this much time pass, and the subject settle.
  virtual io::Task<> advance(io::Duration duration) = 0;

  /// What the subject wrote to its logs and files. It may be stopped for this.
  virtual io::Task<std::vector<history::Residue>> residue() = 0;
  /// Ends everything that could still touch the surroundings.
  virtual void shut_down() = 0;
};

struct Traits {
  std::string name;
  /// What selects it on the command line.
  std::string argument;
  std::set<std::string, std::less<>> promises;
  /// Whether a scenario's expectations bind it, and not only the rules.
  bool exact = false;
  bool is_baseline = false;
  /// Then its runs are deterministic, can stop at transactions, and can go on in several threads at once.
  bool is_simulated = false;
  std::set<scenario::Kind> kinds;
  bool has_app = false;
  std::vector<std::string> keys;
  /// Sent with every request to the relay or the App.
  io::http::Headers headers;
  std::string webhook = "/lark/events";
  bool has_encrypt_key = false;
};

/// Something to judge.
class Subject : io::Pinned {
 public:
  Subject() = default;
  virtual ~Subject() = default;

  virtual const Traits& traits() const = 0;
  /// Why it must skip the scenario, if it must.
  virtual std::optional<std::string> lacks(const scenario::Scenario& scenario) const = 0;
  virtual std::unique_ptr<Driver> drive(const scenario::Scenario& scenario, std::uint64_t seed) = 0;
};

}  // namespace quotasim::runner
