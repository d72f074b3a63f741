#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <sstream>
#include <system_error>

#include "recovery/io/real/machine.hpp"
#include "recovery/io/real/parts.hpp"

namespace recovery::io::real {
namespace {

std::string first_line_of(const std::string& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

struct Sighting {
  /// A pid is reused, but not with the same start time in the same boot.
  ProcessId id;
  bool running = false;
};

Sighting identify(std::string_view pid) {
  const std::string stat = first_line_of(fmt::format("/proc/{}/stat", pid));
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  std::string state;
  fields >> state;
  constexpr int state_to_start_time = 19;
  std::string started;
  for (int field = 0; field < state_to_start_time; ++field) fields >> started;

  const std::string boot = first_line_of("/proc/sys/kernel/random/boot_id");
  return {.id = ProcessId(fmt::format("{}/{}/{}", pid, started, boot)),
          .running = !state.empty() && state != "Z"};
}

class Child final : public Process {
 public:
  Child(Reactor& reactor, pid_t pid, int socket)
      : pid_(pid),
        id_(identify(std::to_string(pid)).id),
        exit_(reactor, static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))),
        pipes_(socket_stream(reactor, socket)) {}

  ~Child() override {
    ::kill(-pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  ProcessId id() const override { return id_; }
  Stream& pipes() override { return *pipes_; }
  void kill() override { ::kill(-pid_, SIGKILL); }

  Task<int> wait() override {
    while (true) {
      // Not reaped until the destructor, so that the pid cannot pass to a stranger whom we would then kill.
      siginfo_t ended{};
      ::waitid(P_PID, static_cast<id_t>(pid_), &ended, WEXITED | WNOHANG | WNOWAIT);
      if (ended.si_pid != 0) co_return ended.si_status + (ended.si_code == CLD_EXITED ? 0 : 128);
      co_await exit_.readable();
    }
  }

 private:
  pid_t pid_;
  ProcessId id_;
  Descriptor exit_;
  std::unique_ptr<Stream> pipes_;
};

std::vector<std::string> environment_for(const Command& command) {
  std::vector<std::string> variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable(*entry);
    const std::string name(variable.substr(0, variable.find('=')));
    if (!command.environment.contains(name) && std::ranges::count(command.withheld, name) == 0) {
      variables.emplace_back(variable);
    }
  }
  for (const auto& [name, value] : command.environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  return variables;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Runs in the forked child, where only async-signal-safe calls are allowed. Returns only on failure.
void become(const Command& command, int socket, char** arguments, char** environment) {
  ::setpgid(0, 0);
  // An ignored signal would stay ignored in the program.
  for (const int number : {SIGPIPE, SIGHUP, SIGINT, SIGTERM, SIGXFSZ}) (void)::signal(number, SIG_DFL);
  // posix_spawn cannot ask for this, which is why we fork.
  if (command.dies_with_parent) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::dup2(socket, STDIN_FILENO);
  ::dup2(socket, STDOUT_FILENO);
  ::dup2(command.capture_errors ? socket : ::open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
  if (!command.directory.empty() && ::chdir(command.directory.c_str()) != 0) return;
  environ = environment;
  ::execvp(arguments[0], arguments);
}

class ForkingProcesses final : public Processes {
 public:
  explicit ForkingProcesses(Reactor& reactor) : reactor_(reactor) {}

  std::expected<std::unique_ptr<Process>, std::string> spawn(const Command& command) override {
    const auto failed = [&](int error) {
      return std::unexpected(fmt::format("cannot run {}: {}", command.arguments.front(),
                                         std::generic_category().message(error)));
    };
    std::vector<std::string> arguments = command.arguments;
    std::vector<std::string> environment = environment_for(command);
    std::vector<char*> argument_pointers = pointers_to(arguments);
    std::vector<char*> environment_pointers = pointers_to(environment);

    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return failed(errno);
    // A successful exec closes this pipe, and a failed one writes its errno there.
    std::array<int, 2> report{-1, -1};
    const pid_t pid = ::pipe2(report.data(), O_CLOEXEC) == 0 ? ::fork() : -1;
    if (pid == 0) {
      become(command, ends[1], argument_pointers.data(), environment_pointers.data());
      const int error = errno;
      ::_exit(::write(report[1], &error, sizeof error) < 0 ? 126 : 127);
    }
    int error = pid < 0 ? errno : 0;
    ::close(ends[1]);
    ::close(report[1]);
    while (pid > 0 && ::read(report[0], &error, sizeof error) < 0 && errno == EINTR) {
    }
    ::close(report[0]);
    if (error == 0) return std::make_unique<Child>(reactor_, pid, ends[0]);
    ::close(ends[0]);
    if (pid > 0) ::waitpid(pid, nullptr, 0);
    return failed(error);
  }

  bool running(const ProcessId& id) override {
    const Sighting now = identify(pid_of(id));
    return !id.empty() && now.running && now.id == id;
  }

 private:
  Reactor& reactor_;
};

}  // namespace

std::string pid_of(const ProcessId& id) { return id.text().substr(0, id.text().find('/')); }

std::unique_ptr<Processes> make_processes(Reactor& reactor) {
  return std::make_unique<ForkingProcesses>(reactor);
}

}  // namespace recovery::io::real
