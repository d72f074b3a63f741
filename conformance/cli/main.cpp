#include <CLI/CLI.hpp>
#include <charconv>

#include "conformance/cli/commands.hpp"
#include "conformance/subjects/child.hpp"
#include "conformance/subjects/codex_bridge.hpp"
#include "recovery/io/document.hpp"
#include "reports/text.hpp"

namespace quotasim::cli {
namespace {

using reports::Exit;

constexpr int exit_interrupted = 130;

constexpr const char* examples = R"(Examples:
  quotasim compare                            prove the library's fixes, baseline against head
  quotasim run worker/antigravity-quota       run the scenarios whose names start so
  quotasim run relay --subject gateway.json   judge your own relay

Exit codes: 0 all held, 1 a rule or expectation was broken, 2 bad usage or input, 3 no verdict)";

// CLI11 would read "-1" as the largest number, and "010" as eight.
std::uint64_t parse_seed(std::string_view text) {
  std::uint64_t seed = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), seed);
  if (error != std::errc() || rest != text.end()) {
    throw CLI::ValidationError("--seed", "expected a whole number from 0");
  }
  return seed;
}

int run_command(int argument_count, char** words) {
  CLI::App app("Replays quota faults against a relay or a chat worker, and judges what it does.", "quotasim");
  app.set_version_flag("--version", "quotasim " QUOTASIM_VERSION);
  app.footer(examples);
  app.require_subcommand(0, 1);

  Arguments arguments;
  CLI::App* list_command = app.add_subcommand("list", "List the scenarios and rules");
  CLI::App* run_command = app.add_subcommand("run", "Run scenarios against one subject");
  CLI::App* compare_command =
      app.add_subcommand("compare", "Run scenarios against two subjects, and say what changed");
  for (CLI::App* command : {list_command, run_command, compare_command}) {
    command->add_option("which", arguments.which,
                        "Names, name prefixes, files or folders (default: every built-in one)");
  }
  run_command->add_option("--subject", arguments.subject, "head, baseline or a subject file")
      ->capture_default_str();
  run_command->add_flag("--trace", arguments.options.keep_trace, "Print every event, with its bytes");
  compare_command->add_option("--base", arguments.base, "The subject before the change")
      ->capture_default_str();
  compare_command->add_option("--head", arguments.head, "The subject after it")->capture_default_str();
  compare_command
      ->add_option("--expect-fixed", arguments.expect_fixed,
                   "Scenarios that must fail on base and pass on head")
      ->allow_extra_args(false);
  for (CLI::App* command : {run_command, compare_command}) {
    const auto set_seed = [&](const std::string& text) { arguments.options.seed = parse_seed(text); };
    command
        ->add_option_function<std::string>("--seed", set_seed,
                                           "Picks the simulator's delays, splits and order")
        ->type_name("N=1");
    const auto set_api = [&](const std::string& name) {
      arguments.api = recovery::io::named<history::Api>(name);
    };
    command->add_option_function<std::string>("--api", set_api, "Play relay scenarios on this API only")
        ->check(CLI::IsMember({"responses", "chat"}));
    command->add_option("--out", arguments.out, "Write result.json in this folder")->type_name("DIR");
  }
  std::uint16_t port = 0;
  CLI::App* bridge_command = app.add_subcommand(subjects::codex_bridge_command)->group("");
  bridge_command->add_option("port", port)->required();

  try {
    app.parse(argument_count, words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : static_cast<int>(Exit::bad_input);
  }
  if (list_command->parsed()) return static_cast<int>(list(arguments));
  if (run_command->parsed()) return static_cast<int>(run(arguments));
  if (compare_command->parsed()) return static_cast<int>(compare(arguments));
  if (bridge_command->parsed()) return subjects::run_codex_bridge(port);
  std::cerr << app.help();
  return static_cast<int>(Exit::bad_input);
}

int complain(std::string_view message, Exit exit) {
  std::istringstream lines(("quotasim: " + std::string(message)));
  for (std::string line; std::getline(lines, line);) std::cerr << reports::printable(line) << '\n';
  return static_cast<int>(exit);
}

}  // namespace
}  // namespace quotasim::cli

int main(int argc, char** argv) try {
  return quotasim::cli::run_command(argc, argv);
} catch (const recovery::io::InputError& error) {
  return quotasim::cli::complain(error.what(), quotasim::reports::Exit::bad_input);
} catch (const quotasim::subjects::Interrupted&) {
  return quotasim::cli::exit_interrupted;
} catch (const std::exception& error) {
  return quotasim::cli::complain(error.what(), quotasim::reports::Exit::no_verdict);
}
