#include "conformance/subjects/child.hpp"

#include <sys/wait.h>

#include "conformance/runner/interruption.hpp"
#include "conformance/runner/subject.hpp"
#include "conformance/subjects/keeper.hpp"
#include "conformance/subjects/scratch.hpp"
#include "recovery/io/race.hpp"
#include "recovery/io/real/machine.hpp"

namespace quotasim::subjects {
namespace {

using namespace std::chrono_literals;

io::Task<> await_exit(io::Clock& clock, const Child& child) {
  while (!child.exit_code()) {
    runner::throw_if_interrupted();
    co_await clock.sleep(2ms);
  }
}

}  // namespace

Child::Child(const io::Host& host, io::Command command, const std::string& preload, std::string& output)
    : clock_(host.clock), output_(output), tasks_(host.clock) {
  command.arguments.insert(command.arguments.begin(), {own_program(), keeper_command, preload});
  command.capture_errors = true;
  command.dies_with_parent = true;
  auto process = host.processes.spawn(command);
  if (!process) throw runner::SubjectUnusable(process.error());
  process_ = std::move(*process);
  pid_ = std::stoi(io::real::pid_of(process_->id()));
  tasks_.spawn(keep_output());
  tasks_.spawn(watch_exit());
}

Child::~Child() {
  tasks_.cancel();
  ::kill(pid_, keeper_kill_signal);
  siginfo_t ended{};
  ::waitid(P_PID, static_cast<id_t>(pid_), &ended, WEXITED | WNOWAIT);
  catch_up();
}

bool Child::sleeps() const { return all_sleep_below(pid_); }

io::Task<> Child::stop_politely() {
  ::kill(pid_, SIGTERM);
  co_await io::within(clock_, 1s, process_->wait());
}

void Child::catch_up() {
  while (process_->pipes().try_read(output_)) trim_output();
}

io::Task<> Child::keep_output() {
  for (io::Result<> got; got; trim_output()) got = co_await process_->pipes().read(output_);
}

io::Task<> Child::watch_exit() {
  exit_code_ = co_await process_->wait();
  catch_up();
}

void Child::trim_output() {
  constexpr std::size_t limit = std::size_t{64} << 20U;
  if (output_.size() > limit) output_.erase(0, limit / 2);
}

Finished run_to_end(io::Command command) {
  io::real::Machine machine;
  std::string output;
  Child child(machine.host(), std::move(command), "", output);
  child.close_input();
  machine.run(await_exit(machine.host().clock, child));
  return {.code = child.exit_code().value(), .output = output};
}

std::string last_words_in(std::string_view output) {
  constexpr std::size_t shown = 1500;
  output = output.substr(0, output.find_last_not_of('\n') + 1);
  // From the start of a line, so that no secret is cut and then goes unmasked.
  if (output.size() > shown) output.remove_prefix(output.rfind('\n', output.size() - shown) + 1);
  return output.empty() ? "" : "; its output ends:\n" + std::string(output);
}

}  // namespace quotasim::subjects
