#pragma once

#include <array>

#include "conformance/subjects/child.hpp"
#include "conformance/subjects/fake_time.hpp"
#include "conformance/subjects/port.hpp"
#include "conformance/subjects/scratch.hpp"
#include "conformance/subjects/subject_file.hpp"
#include "recovery/io/real/machine.hpp"

namespace quotasim::subjects {

/// `unproven` is a moved clock that must first be shown to move.
enum class Timekeeping : std::uint8_t { unproven, moved, real };

class NeverReady : public runner::NoVerdict {
 public:
  using NoVerdict::NoVerdict;
};

/// One copy of a program, with its own folder, ports and clock. A relay's can outlast a run.
class Instance : io::Pinned {
 public:
  Instance(const Program& program, Timekeeping timekeeping);

  const Program& program() const { return program_; }
  io::real::Machine& machine() { return machine_; }
  const std::filesystem::path& scratch() const { return scratch_.path(); }
  io::Url url() const { return {.address = {.port = ports_[0].number()}}; }
  io::http::Headers headers() const;
  /// The fake upstream's, which the program is told only once.
  io::Network& upstream_network() { return upstream_network_; }
  std::uint16_t pool_port() const { return ports_[4].number(); }

  /// Writes its files. `more` are the variables that only a run knows.
  void furnish(const Variables& more);
  bool is_furnished() const { return std::filesystem::exists(work()); }
  /// Waits until it is ready. Throws NeverReady, and runner::Unsupported for an unproven
  /// clock that does not move.
  io::Task<> start();
  io::Task<> stop_politely();
  void kill();
  bool is_ready() const { return is_ready_; }
  bool is_starting() const { return child_ && !is_ready_; }
  io::Duration time_to_start() const { return time_to_start_; }
  /// Throws runner::NoVerdict if it has exited by itself.
  void require_life() const;
  /// Whether it has nothing to do, as far as can be seen.
  bool sleeps() const;
  io::Task<bool> says_it_is_idle();

  bool can_jump() const { return fake_time_.has_value(); }
  /// Moves its clock and ours, and gives its sleepers the time to notice.
  io::Task<> jump(io::Duration distance);
  io::Instant real_now() const { return host_.clock.now() - jumped_; }

  /// Drops what it printed after it was ready.
  void forget_output();
  const std::string& output();
  /// Its output, and each file that it wrote.
  std::vector<history::Residue> residue();

 private:
  std::filesystem::path work() const { return scratch() / "work"; }
  io::Command command() const;
  io::Task<io::Result<io::http::Response>> ask(const std::string& path, io::Duration limit);
  io::Task<> wake();
  io::Task<> prove_clock();

  const Program& program_;
  Timekeeping timekeeping_;
  io::real::Machine machine_;
  io::Host host_ = machine_.host();
  Scratch scratch_;
  /// Its own three, upstream's and the pool's.
  std::array<ReservedPort, 5> ports_;
  FixedPort upstream_network_{host_.network, ports_[3].number()};
  std::optional<FakeTime> fake_time_;
  io::Duration jumped_{};
  Variables variables_ = fixed_variables();
  std::string output_;
  std::size_t output_at_start_ = 0;
  std::unique_ptr<Child> child_;
  bool is_ready_ = false;
  io::Duration time_to_start_{};
  io::Instant woken_at_;
  io::TaskGroup waking_{host_.clock};
};

}  // namespace quotasim::subjects
