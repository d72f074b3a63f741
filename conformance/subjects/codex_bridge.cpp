#include "conformance/subjects/codex_bridge.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <thread>

#include "conformance/subjects/scratch.hpp"
#include "reports/text.hpp"

namespace quotasim::subjects {
namespace {

namespace fs = std::filesystem;
namespace io = recovery::io;

// Blocking calls, because standard input may be any kind of file and is not ours to make non-blocking.
void copy_until_end(int from, int to) {
  std::array<char, 65536> buffer{};
  for (ssize_t count = 0; (count = ::read(from, buffer.data(), buffer.size())) > 0;) {
    for (std::string_view rest(buffer.data(), static_cast<std::size_t>(count)); !rest.empty();) {
      const ssize_t written = ::write(to, rest.data(), rest.size());
      // A reader that has gone does not end Codex.
      rest.remove_prefix(written < 0 ? rest.size() : static_cast<std::size_t>(written));
    }
  }
}

io::Task<> run_process(const runner::Surroundings& surroundings, std::unique_ptr<io::Stream> pipes) {
  co_await surroundings.codex(*pipes);
}

io::Task<> accept_bridges(const runner::Surroundings& surroundings, std::unique_ptr<io::Listener> listener,
                          io::TaskGroup& tasks) {
  while (true) {
    std::unique_ptr<io::Stream> pipes = co_await listener->accept();
    tasks.spawn(run_process(surroundings, std::move(pipes)));
  }
}

}  // namespace

fs::path offer_codex(const io::Host& host, const runner::Surroundings& surroundings, const fs::path& folder,
                     io::TaskGroup& tasks) {
  std::unique_ptr<io::Listener> listener = host.network.listen({});
  const std::string bridge =
      reports::shell_line({own_program(), codex_bridge_command, std::to_string(listener->address().port)});
  fs::path script = folder / "codex";
  write_file(script, fmt::format("#!/bin/sh\nunset LD_PRELOAD\nexec {}\n", bridge));
  fs::permissions(script, fs::perms::owner_all);
  tasks.spawn(accept_bridges(surroundings, std::move(listener), tasks));
  return script;
}

int run_codex_bridge(std::uint16_t port) {
  const int socket = ::socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (socket < 0 || ::connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return 1;
  }
  (void)std::signal(SIGPIPE, SIG_IGN);
  const int on = 1;
  ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  std::thread([socket] {
    copy_until_end(STDIN_FILENO, socket);
    ::shutdown(socket, SHUT_WR);
  }).detach();
  copy_until_end(socket, STDOUT_FILENO);
  return 0;
}

}  // namespace quotasim::subjects
