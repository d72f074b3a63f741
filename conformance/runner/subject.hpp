#pragma once

#include <functional>
#include <set>
#include <stdexcept>

#include "conformance/scenario/scenario.hpp"
#include "recovery/io/http_message.hpp"
#include "recovery/io/url.hpp"
#include "reports/result.hpp"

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
  /// To send with every request to the relay or the App, if not the library's token.
  virtual std::optional<io::http::Headers> subject_headers() { return std::nullopt; }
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
  /// Lets time pass until it is cancelled.
  virtual io::Task<> idle() = 0;

  /// What the subject wrote to its logs and files. It may be stopped for this.
  virtual io::Task<std::vector<history::Residue>> residue() = 0;
  /// Ends everything that could still touch the surroundings.
  virtual void shut_down() = 0;
  /// What a real process has printed.
  virtual std::string output() { return ""; }
};

/// A failure that the subject's owners know of.
struct KnownFailure {
  std::set<std::string> scenarios;
  std::optional<history::Api> api;
  /// Empty if any may break.
  std::set<std::string, std::less<>> rules;
  std::string reason;
};

struct Traits {
  std::string name;
  /// What selects it on the command line, with the commit if it is not the working tree's.
  std::string argument;
  std::string revision;
  std::set<std::string, std::less<>> promises;
  /// Whether a scenario's expectations bind it, and not only the rules.
  bool exact = false;
  bool is_baseline = false;
  /// Then its runs are deterministic, and can stop at transactions.
  bool is_simulated = false;
  std::set<scenario::Kind> kinds;
  bool has_app = false;
  std::vector<std::string> keys;
  std::string webhook = "/lark/events";
  bool has_encrypt_key = false;
  bool is_load_test = false;
  /// Whether long waits are sat out if its clock cannot be moved.
  bool waits_for_real = false;
  std::vector<KnownFailure> known_failures;
  /// Texts that no report may show.
  std::vector<std::string> secrets;
  std::optional<reports::Origin> origin;
};

/// How runs can be sped up.
struct Pace {
  unsigned jobs = 1;
  bool reuses_processes = false;
};

enum class Process : std::uint8_t { fresh, perhaps_used };

/// Something to judge.
class Subject : io::Pinned {
 public:
  Subject() = default;
  virtual ~Subject() = default;

  virtual const Traits& traits() const = 0;
  /// Why it must skip the scenario, if it must.
  virtual std::optional<std::string> lacks(const scenario::Scenario& scenario) const = 0;
  /// Builds it and plays its healthy control, the first time. Throws SubjectUnusable.
  virtual Pace prepare() = 0;
  /// From any thread, once it is prepared.
  virtual std::unique_ptr<Driver> drive(const scenario::Scenario& scenario, std::uint64_t seed,
                                        Process process) = 0;
};

}  // namespace quotasim::runner
