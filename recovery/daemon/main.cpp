#include <fmt/core.h>
#include <sys/prctl.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "recovery/daemon/config_files.hpp"
#include "recovery/io/race.hpp"
#include "recovery/io/real/machine.hpp"
#include "recovery/relay/relay.hpp"
#include "recovery/worker/worker.hpp"

namespace recovery::daemon {
namespace {

constexpr int exit_failure = 1;
constexpr int exit_bad_input = 2;

io::Task<> until_stopped(io::real::Machine& machine, io::Task<> service) {
  co_await io::unless(machine.until_asked_to_stop(), std::move(service));
}

template <class Config>
void serve(Setup<Config> setup) try {
  io::real::Machine machine(io::real::Machine::StopSignals::caught);
  const auto database = store::Database::open_file(setup.state);
  // Finds relay::run or worker::run by the namespace of the configuration.
  machine.run(until_stopped(machine, run(machine.host(), *database, std::move(setup.config))));
} catch (const store::StoreError& error) {
  throw std::runtime_error(fmt::format("{}: {}", setup.state.string(), error.what()));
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
  try {
    app.parse(argument_count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_bad_input;
  }
  // Commands that a model runs have our user id, and could otherwise read our secrets in /proc.
  ::prctl(PR_SET_DUMPABLE, 0);
  // A reader of the log that goes away must not end the service.
  (void)std::signal(SIGPIPE, SIG_IGN);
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
