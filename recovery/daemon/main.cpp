#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "recovery/daemon/status.hpp"
#include "recovery/io/race.hpp"
#include "recovery/io/real/machine.hpp"
#include "recovery/relay/relay.hpp"
#include "recovery/worker/worker.hpp"

namespace recovery::daemon {
namespace {

constexpr int exit_failure = 1;
constexpr int exit_bad_input = 2;

io::Task<> until_asked_again(io::real::Machine& machine, io::Signal& asked) {
  co_await machine.until_asked_to_stop();
  asked.notify();
  co_await machine.until_asked_to_stop();
}

io::Task<> until(io::Signal& signal) { co_await signal.wait(); }

io::Task<> run_until_asked_again(io::real::Machine& machine, io::Signal& asked, io::Task<> service) {
  co_await io::unless(until_asked_again(machine, asked), std::move(service));
}

/// Each connection may need another to upstream, and the usual soft limit is 1,024.
void make_room_for(std::size_t& connections, io::Log& log) {
  constexpr rlim_t other_files = 256;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  const rlim_t wanted = (2 * connections) + other_files;
  files.rlim_cur = std::clamp(wanted, files.rlim_cur, files.rlim_max);
  ::setrlimit(RLIMIT_NOFILE, &files);
  if (files.rlim_cur >= wanted) return;
  connections = (files.rlim_cur - std::min(other_files, files.rlim_cur / 2)) / 2;
  log.write(
      fmt::format("the limit of {} open files allows only {} connections", files.rlim_cur, connections));
}

template <class Config>
void serve(Setup<Config> setup) try {
  io::real::Machine machine(io::real::Machine::StopSignals::caught);
  const io::Host host = machine.host();
  make_room_for(setup.config.limits.connections, host.log);
  const auto database = store::Database::open_file(setup.state);
  io::Signal asked(host.clock);
  // Finds relay::run or worker::run by the namespace of the configuration.
  machine.run(
      run_until_asked_again(machine, asked, run(host, *database, std::move(setup.config), until(asked))));
} catch (const store::StoreError& error) {
  throw std::runtime_error(fmt::format("{}: {}", setup.state.string(), error.what()));
}

io::Task<> print(io::Task<std::string> text) {
  const std::string ready = co_await text;
  fmt::print("{}", ready);
}

void show_status(const std::vector<std::string>& files, StatusOptions options) {
  std::vector<Contact> contacts;
  for (const std::string& file : files) {
    contacts.push_back(read_contact(file));
    if (std::ranges::count(contacts, contacts.back().service, &Contact::service) > 1) {
      throw io::InputError("--config: give at most one relay's file and one worker's");
    }
  }
  io::real::Machine machine;
  machine.run(print(ask_status(machine.host(), contacts, options)));
}

int run_command(int argument_count, char** arguments) {
  CLI::App app("Runs the recovery library's relay or worker.", "recoveryd");
  app.set_version_flag("--version", "recoveryd " QUOTASIM_VERSION);
  app.require_subcommand(1);
  std::string file;
  CLI::App* relay = app.add_subcommand("relay", "Forward model requests over a pool of API keys");
  CLI::App* worker =
      app.add_subcommand("worker", "Answer chat requests, and recover those that ran out of quota");
  for (CLI::App* command : {relay, worker}) {
    command->add_option("--config", file, "The JSON configuration")->type_name("FILE")->required();
  }
  std::vector<std::string> files;
  StatusOptions options;
  CLI::App* status = app.add_subcommand("status", "Show a running relay's keys, or a worker's held requests");
  status->add_option("--config", files, "Its configuration. Give it twice for a relay and a worker")
      ->type_name("FILE")
      ->required();
  status->add_flag("--json", options.as_json, "Print JSON");
  status->add_option("--limit", options.limit, "How many held requests to list")->capture_default_str();
  try {
    app.parse(argument_count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_bad_input;
  }
  if (status->parsed()) {
    show_status(files, options);
    return 0;
  }
  // Commands that a model runs have our user id, and could otherwise read our secrets in /proc.
  ::prctl(PR_SET_DUMPABLE, 0);
  // Neither a reader of the log that goes away nor a file at its size limit may end the service.
  (void)std::signal(SIGPIPE, SIG_IGN);
  (void)std::signal(SIGXFSZ, SIG_IGN);
  relay->parsed() ? serve(read_relay_file(file)) : serve(read_worker_file(file));
  return 0;
}

int report(const std::exception& error, int exit_code) {
  (void)std::fprintf(stderr, "recoveryd: %s\n", error.what());
  return exit_code;
}

}  // namespace
}  // namespace recovery::daemon

int main(int argc, char** argv) try {
  return recovery::daemon::run_command(argc, argv);
} catch (const recovery::io::InputError& error) {
  return recovery::daemon::report(error, recovery::daemon::exit_bad_input);
} catch (const std::exception& error) {
  return recovery::daemon::report(error, recovery::daemon::exit_failure);
}
