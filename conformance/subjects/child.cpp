#include "conformance/subjects/child.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <iterator>

#include "conformance/runner/subject.hpp"
#include "recovery/io/race.hpp"

namespace quotasim::subjects {
namespace {

std::set<int> our_children() {
  std::ifstream list("/proc/thread-self/children");
  return {std::istream_iterator<int>(list), std::istream_iterator<int>()};
}

io::Task<> throw_if_interrupted(io::real::Machine& machine, io::Task<> task) {
  const bool finished = co_await io::unless(machine.until_asked_to_stop(), std::move(task));
  if (!finished) throw Interrupted();
}

io::Task<> await_build(Child& build) {
  const int code = co_await build.finish();
  if (code == 0) co_return;
  throw runner::SubjectUnusable(fmt::format("its build ended with code {}{}", code, build.last_words()));
}

}  // namespace

Child::Child(const io::Host& host, io::Command command, const std::filesystem::path& folder,
             std::string& output)
    : clock_(host.clock), earlier_children_(our_children()), output_(output), tasks_(host.clock) {
  // A descendant that leaves the process group then becomes our child when its parent dies.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  command.directory = folder;
  command.capture_errors = true;
  command.dies_with_parent = true;
  auto process = host.processes.spawn(command);
  if (!process) throw runner::SubjectUnusable(process.error());
  process_ = std::move(*process);
  tasks_.spawn(keep_output());
  tasks_.spawn(watch_exit());
}

Child::~Child() {
  tasks_.cancel();
  process_.reset();
  for (bool found = true; found;) {
    found = false;
    for (const int pid : our_children()) {
      if (earlier_children_.contains(pid) || ::kill(pid, SIGKILL) != 0) continue;
      ::waitpid(pid, nullptr, 0);
      found = true;
    }
  }
}

io::Task<> Child::stop_politely() {
  ::kill(-std::stoi(io::real::pid_of(id())), SIGTERM);
  co_await io::within(clock_, std::chrono::seconds(1), process_->wait());
}

io::Task<int> Child::finish() {
  process_->pipes().close_output();
  return process_->wait();
}

void Child::catch_up() {
  while (process_->pipes().try_read(output_)) trim_output();
}

std::string Child::last_words() {
  catch_up();
  constexpr std::size_t shown = 1500;
  const std::string tail = output_.substr(output_.size() - std::min(output_.size(), shown));
  return tail.empty() ? "" : "; its output ends:\n" + tail.substr(0, tail.find_last_not_of('\n') + 1);
}

io::Task<> Child::keep_output() {
  for (io::Result<> got; got; trim_output()) got = co_await process_->pipes().read(output_);
}

io::Task<> Child::watch_exit() { exit_code_ = co_await process_->wait(); }

void Child::trim_output() {
  constexpr std::size_t limit = std::size_t{64} << 20U;
  if (output_.size() > limit) output_.erase(0, limit / 2);
}

void run_unless_interrupted(io::real::Machine& machine, io::Task<> task) {
  machine.run(throw_if_interrupted(machine, std::move(task)));
}

void run_build(const std::vector<std::string>& command, const std::filesystem::path& folder) {
  io::real::Machine machine(io::real::Machine::StopSignals::caught);
  std::string output;
  Child build(machine.host(), {.arguments = command}, folder, output);
  run_unless_interrupted(machine, await_build(build));
}

}  // namespace quotasim::subjects
