#include "conformance/subjects/keeper.hpp"

#include <fmt/core.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <vector>

#include "conformance/subjects/codex_bridge.hpp"

namespace quotasim::subjects {
namespace {

namespace fs = std::filesystem;

/// It also comes when just the thread that started us ends.
constexpr int parent_ended_signal = SIGUSR2;

std::vector<int> children_of(const fs::path& thread) {
  std::ifstream list(thread / "children");
  return {std::istream_iterator<int>(list), std::istream_iterator<int>()};
}

/// A real Codex outlives a worker that is killed, so a bridge does too. It ends with its fake.
bool is_codex_bridge(int pid) {
  std::ifstream words(fmt::format("/proc/{}/cmdline", pid));
  std::string word;
  std::getline(std::getline(words, word, '\0'), word, '\0');
  return word == codex_bridge_command;
}

/// A killed process leaves libfaketime's shared memory behind, and a later one with its pid could not start.
void clean_up_after(int pid) {
  ::shm_unlink(fmt::format("/faketime_shm_{}", pid).c_str());
  ::sem_unlink(fmt::format("/faketime_sem_{}", pid).c_str());
}

// The children of each one that dies become ours.
void kill_descendants() {
  for (bool found = true; found;) {
    found = false;
    for (const int pid : children_of("/proc/thread-self")) {
      if (is_codex_bridge(pid) || ::kill(pid, SIGKILL) != 0) continue;
      ::waitpid(pid, nullptr, 0);
      clean_up_after(pid);
      found = true;
    }
  }
}

// NOLINTBEGIN(concurrency-mt-unsafe): the keeper has one thread
[[noreturn]] void become(char** words, const sigset_t& blocked) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::sigprocmask(SIG_UNBLOCK, &blocked, nullptr);
  if (*words[0] != '\0') {
    const char* own = std::getenv("LD_PRELOAD");
    ::setenv("LD_PRELOAD", fmt::format("{} {}", own != nullptr ? own : "", words[0]).c_str(), 1);
  }
  ::execvp(words[1], words + 1);
  fmt::print(stderr, "cannot run {}: {}\n", words[1], std::generic_category().message(errno));
  ::_exit(127);
}
// NOLINTEND(concurrency-mt-unsafe)

int await_end(int command, int parent, const sigset_t& awaited) {
  constexpr int by_signal = 128;
  while (true) {
    const int signal = ::sigwaitinfo(&awaited, nullptr);
    if (signal == keeper_kill_signal || ::getppid() != parent) return by_signal + SIGKILL;
    if (signal == SIGTERM) ::kill(-command, SIGTERM);
    for (int status = 0, pid = 0; (pid = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      clean_up_after(pid);
      if (pid == command) return WIFEXITED(status) ? WEXITSTATUS(status) : by_signal + WTERMSIG(status);
    }
  }
}

}  // namespace

int run_keeper(char** words) {
  sigset_t awaited;
  ::sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGTERM, keeper_kill_signal, parent_ended_signal}) {
    ::sigaddset(&awaited, signal);
  }
  ::pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
  const int parent = ::getppid();
  ::prctl(PR_SET_PDEATHSIG, parent_ended_signal);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const int command = ::fork();
  if (command < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (command == 0) become(words, awaited);
  const int code = await_end(command, parent, awaited);
  kill_descendants();
  return code;
}

bool all_sleep_below(int pid) {
  std::error_code gone;
  for (fs::directory_iterator thread(fmt::format("/proc/{}/task", pid), gone);
       thread != fs::directory_iterator(); thread.increment(gone)) {
    std::string stat;
    std::getline(std::ifstream(thread->path() / "stat"), stat);
    // The state follows the name, which is in brackets and may hold anything.
    const std::size_t state = stat.rfind(')') + 2;
    if (state < stat.size() && (stat[state] == 'R' || stat[state] == 'D')) return false;
    if (!std::ranges::all_of(children_of(thread->path()), all_sleep_below)) return false;
  }
  return true;
}

}  // namespace quotasim::subjects
