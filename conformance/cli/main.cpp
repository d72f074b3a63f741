#include <CLI/CLI.hpp>
#include <charconv>

#include "conformance/cli/campaigns.hpp"
#include "conformance/serve/serve.hpp"
#include "conformance/subjects/child.hpp"
#include "conformance/subjects/codex_bridge.hpp"
#include "recovery/io/document.hpp"
#include "reports/text.hpp"

namespace quotasim::cli {
namespace {

using reports::Exit;

constexpr const char* examples = R"(Examples:
  quotasim compare                            prove the library's fixes, baseline against head
  quotasim run worker/antigravity-quota       run the scenarios whose names start so
  quotasim run relay --subject gateway.json   judge your own relay
  quotasim explore --for 8h --out night       hunt for faults that nobody scripted

Exit codes: 0 all held, 1 a rule or expectation was broken, 2 bad usage or input, 3 no verdict)";

// CLI11 would read "-1" as the largest number, and "010" as eight.
std::uint64_t parse_count(const char* option, std::string_view text, std::uint64_t least,
                          std::uint64_t most = INT64_MAX) {
  std::uint64_t count = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || rest != text.end() || count < least || count > most) {
    throw CLI::ValidationError(
        option, "expected a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  }
  return count;
}

reports::Shard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) throw CLI::ValidationError("--shard", "expected K/N, such as 2/8");
  const std::uint64_t count = parse_count("--shard", text.substr(slash + 1), 1, 1'000'000);
  return {parse_count("--shard", text.substr(0, slash), 1, count), count};
}

CLI::Option* add_option(CLI::App* command, const char* name, const char* type, const char* help,
                        const std::function<void(const std::string&)>& take) {
  return command->add_option_function<std::string>(name, take, help)->type_name(type);
}

void add_campaign_options(CLI::App* explore_command, CLI::App* sweep_command, Arguments& arguments) {
  using Text = const std::string&;
  add_option(explore_command, "--runs", "N=1000", "How many worlds to play, in all shards together",
             [&](Text text) { arguments.runs = parse_count("--runs", text, 1); });
  add_option(explore_command, "--for", "TIME", "Play worlds for this long, such as 8h", [&](Text text) {
    arguments.time = recovery::io::parse_duration(text);
    if (!arguments.time) throw CLI::ValidationError("--for", "expected a duration such as 90s or 8h");
  });
  add_option(explore_command, "--shard", "K/N", "Play every Nth world, from the Kth",
             [&](Text text) { arguments.shard = parse_shard(text); });
  for (CLI::App* command : {explore_command, sweep_command}) {
    add_option(command, "--jobs", "N", "How many runs at once, in the simulator (default: every core)",
               [&](Text text) { arguments.jobs = parse_count("--jobs", text, 1, 1024); });
    command->add_flag("--fail-fast", arguments.fail_fast, "Stop at the first failure");
  }
}

CLI::App* add_serve_command(CLI::App& app, serve::Options& options) {
  CLI::App* command =
      app.add_subcommand("serve", "Serve the fakes alone, for use by hand or from your own tests");
  const auto add_url = [&](const char* name, const char* help, std::optional<recovery::io::Url>& url) {
    add_option(command, name, "URL", help, [name, &url](const std::string& text) {
      url = recovery::io::parse_url(text);
      if (!url || url->secure) {
        throw CLI::ValidationError(name, "expected an address such as http://127.0.0.1:8400");
      }
    });
  };
  add_option(command, "--port", "N", "Take this port and the next four (default: any that are free)",
             [&](const std::string& text) {
               options.port = static_cast<std::uint16_t>(parse_count("--port", text, 1, 65531));
             });
  add_url("--relay", "Your relay, without /v1, for request steps and the fake Codex", options.relay);
  add_url("--webhook", "Where Lark posts its events", options.webhook);
  command->add_flag("--encrypt", options.encrypts_events, "Encrypt and sign those events");
  return command;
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
  CLI::App* sweep_command = app.add_subcommand("sweep", "Repeat scenarios with each fault at each point");
  CLI::App* explore_command =
      app.add_subcommand("explore", "Play generated worlds, and shrink each failure to a scenario");
  CLI::App* merge_command = app.add_subcommand("merge", "Join the shards of an exploration");
  for (CLI::App* command : {list_command, run_command, compare_command, sweep_command}) {
    command->add_option("which", arguments.which,
                        "Names, name prefixes, files or folders (default: every built-in one)");
  }
  for (CLI::App* command : {run_command, sweep_command, explore_command}) {
    command->add_option("--subject", arguments.subject, "head, baseline or a subject file")
        ->capture_default_str();
  }
  run_command->add_flag("--trace", arguments.options.keep_trace, "Print every event, with its bytes");
  compare_command->add_option("--base", arguments.base, "The subject before the change")
      ->capture_default_str();
  compare_command->add_option("--head", arguments.head, "The subject after it")->capture_default_str();
  compare_command
      ->add_option("--expect-fixed", arguments.expect_fixed,
                   "Scenarios that must fail on base and pass on head")
      ->allow_extra_args(false);
  for (CLI::App* command : {run_command, compare_command, sweep_command, explore_command}) {
    const bool saves_failures = command == sweep_command || command == explore_command;
    // A seed that is saved in a scenario must be a number that its reader takes.
    const std::uint64_t most = saves_failures ? INT64_MAX : UINT64_MAX;
    add_option(
        command, "--seed", "N=1",
        command == explore_command ? "Picks the worlds" : "Picks the simulator's delays, splits and order",
        [&, most](const std::string& text) {
          arguments.options.seed = parse_count("--seed", text, 0, most);
        });

    command
        ->add_option("--out", arguments.out,
                     saves_failures ? "Write result.json and failures/ in this folder"
                                    : "Write result.json in this folder")
        ->type_name("DIR");
    if (command == explore_command) continue;
    add_option(command, "--api", "API", "Play relay scenarios on this API only",
               [&](const std::string& name) { arguments.api = recovery::io::named<history::Api>(name); })
        ->check(CLI::IsMember({"responses", "chat"}));
  }
  add_campaign_options(explore_command, sweep_command, arguments);
  merge_command->add_option("shards", arguments.which, "The folder of each shard")->required();
  merge_command->add_option("--out", arguments.out, "Write the whole in this folder")
      ->type_name("DIR")
      ->required();
  serve::Options serve_options;
  const CLI::App* serve_command = add_serve_command(app, serve_options);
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
  if (sweep_command->parsed()) return static_cast<int>(sweep(arguments));
  if (explore_command->parsed()) return static_cast<int>(explore(arguments));
  if (merge_command->parsed()) return static_cast<int>(merge(arguments));
  if (bridge_command->parsed()) return subjects::run_codex_bridge(port);
  if (serve_command->parsed()) {
    serve::run(serve_options);
    return 0;
  }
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
  return static_cast<int>(quotasim::reports::Exit::interrupted);
} catch (const std::exception& error) {
  return quotasim::cli::complain(error.what(), quotasim::reports::Exit::no_verdict);
}
