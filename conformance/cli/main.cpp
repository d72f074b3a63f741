#include <CLI/CLI.hpp>
#include <charconv>

#include "conformance/cli/campaigns.hpp"
#include "conformance/cli/output.hpp"
#include "conformance/cli/starter.hpp"
#include "conformance/runner/interruption.hpp"
#include "conformance/serve/serve.hpp"
#include "conformance/subjects/codex_bridge.hpp"
#include "conformance/subjects/keeper.hpp"
#include "recovery/io/document.hpp"
#include "recovery/store/database.hpp"
#include "reports/text.hpp"

namespace quotasim::cli {
namespace {

using reports::Exit;
using Text = const std::string&;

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
                        const std::function<void(Text)>& take) {
  return command->add_option_function<std::string>(name, take, help)->type_name(type);
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "quotasim " QUOTASIM_VERSION);
    app_.require_subcommand(0, 1);
    add_run();
    add_compare();
    add_init();
    add_which(add("list", "List the scenarios and rules", "quotasim list relay/stream", list));
    add_explore();
    add_sweep();
    add_merge();
    add_serve();
    app_.footer(R"(Examples:
  quotasim compare                            prove the library's fixes, baseline against head
  quotasim init                               write a subject file for your own program
  quotasim run relay --subject subject.json   judge it
  quotasim explore --for 8h --out night       hunt for faults that nobody scripted

Exit codes: 0 all held, 1 a rule or expectation was broken, 2 bad usage or input, 3 no verdict)");
  }

  Exit carry_out(int word_count, char** words) {
    try {
      app_.parse(word_count, words);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? Exit::all_held : Exit::bad_input;
    }
    if (app_.get_subcommands().empty()) {
      std::cerr << app_.help();
      return Exit::bad_input;
    }
    recovery::store::prepare_for_threads();
    runner::catch_stop_signals();
    return actions_.at(app_.get_subcommands().front())(arguments_);
  }

 private:
  using Action = std::function<Exit(const Arguments&)>;

  CLI::App* add(const char* name, const char* help, Text examples, Action action) {
    CLI::App* command = app_.add_subcommand(name, help)->footer("Examples:\n  " + examples);
    actions_[command] = std::move(action);
    return command;
  }

  void add_which(CLI::App* command) {
    command->add_option("which", arguments_.which,
                        "Names, name prefixes, files or folders (default: every built-in one)");
  }

  void add_scenario_options(CLI::App* command) {
    add_which(command);
    add_option(command, "--api", "API", "Play relay scenarios on this API only", [this](Text name) {
      arguments_.api = recovery::io::named<history::Api>(name);
    })->check(CLI::IsMember({"responses", "chat"}));
  }

  void add_subject(CLI::App* command) {
    command->add_option("--subject", arguments_.subject, "head, baseline or a subject file")
        ->capture_default_str();
  }

  /// A seed that is saved in a scenario must be a number that its reader takes.
  void add_playing_options(CLI::App* command, const char* seed_help, std::uint64_t largest_seed) {
    add_option(command, "--seed", "N=1", seed_help, [this, largest_seed](Text text) {
      arguments_.options.seed = parse_count("--seed", text, 0, largest_seed);
    });
    add_option(command, "--jobs", "N", "How many runs at once (default: by the cores and the subject)",
               [this](Text text) { arguments_.jobs = parse_count("--jobs", text, 1, 1024); });
    command->add_flag("--wait-for-real", arguments_.waits_for_real,
                      "Sit out long waits if the subject's clock cannot be moved");
    add_out(command);
  }

  CLI::Option* add_out(CLI::App* command) {
    return command
        ->add_option("--out", arguments_.out, "Write result.json, junit.xml, summary.md and report.html here")
        ->type_name("DIR");
  }

  void add_run() {
    CLI::App* command = add("run", "Run scenarios against one subject",
                            "quotasim run relay --subject subject.json --out results\n"
                            "  quotasim run relay/stream/cut --trace",
                            run);
    add_subject(command);
    command
        ->add_option("--rev", arguments_.head_revision,
                     "Build and run the subject as it is at this git revision")
        ->type_name("REV");
    command->add_flag("--trace", arguments_.options.keep_trace, "Print every event, with its bytes");
    add_scenario_options(command);
    add_playing_options(command, timing_seed_help, UINT64_MAX);
  }

  void add_compare() {
    CLI::App* command =
        add("compare", "Run scenarios against two subjects or revisions, and say what changed",
            "quotasim compare --subject subject.json --base-rev main\n"
            "  quotasim compare --subject subject.json --base-rev HEAD~1 --expect-fixed relay/stream/cut\n"
            "  quotasim compare relay --base old.json --head new.json",
            compare);
    CLI::Option* base = command->add_option("--base", arguments_.base, "The subject before the change")
                            ->capture_default_str();
    CLI::Option* head =
        command->add_option("--head", arguments_.head, "The subject after it")->capture_default_str();
    CLI::Option* file =
        command->add_option("--subject", arguments_.subject, "A subject file in a git repository")
            ->type_name("FILE");
    CLI::Option* base_revision =
        command->add_option("--base-rev", arguments_.base_revision, "Its revision before the change")
            ->type_name("REV");
    command
        ->add_option("--head-rev", arguments_.head_revision,
                     "Its revision after it (default: the working tree)")
        ->type_name("REV")
        ->needs(base_revision);
    file->needs(base_revision)->excludes(base)->excludes(head);
    base_revision->needs(file);
    command
        ->add_option("--expect-fixed", arguments_.expect_fixed,
                     "Scenarios that must fail on base and pass on head")
        ->allow_extra_args(false);
    add_scenario_options(command);
    add_playing_options(command, timing_seed_help, UINT64_MAX);
  }

  void add_init() {
    CLI::App* command =
        add("init", "Write a subject file, with an example program that passes",
            "quotasim init conformance\n  quotasim init --kind worker", [this](const Arguments&) {
              write_starter(starter_folder_, recovery::io::named<scenario::Kind>(starter_kind_).value());
              return Exit::all_held;
            });
    command->add_option("folder", starter_folder_, "Where to write")->capture_default_str();
    command->add_option("--kind", starter_kind_, "A gateway or a chat bot")
        ->check(CLI::IsMember({"relay", "worker"}))
        ->capture_default_str();
  }

  void add_campaign_options(CLI::App* command, const char* seed_help) {
    add_subject(command);
    command->add_flag("--fail-fast", arguments_.fail_fast, "Stop at the first failure");
    add_playing_options(command, seed_help, INT64_MAX);
  }

  void add_explore() {
    CLI::App* command = add("explore", "Play generated worlds, and shrink each failure to a scenario",
                            "quotasim explore --for 8h --out night\n"
                            "  quotasim explore --runs 1000000 --shard 2/8 --out shard-2",
                            explore);
    add_option(command, "--runs", "N=1000", "How many worlds to play, in all shards together",
               [this](Text text) { arguments_.runs = parse_count("--runs", text, 1); });
    add_option(command, "--for", "TIME", "Play worlds for this long, such as 8h", [this](Text text) {
      arguments_.time = recovery::io::parse_duration(text);
      if (!arguments_.time) throw CLI::ValidationError("--for", "expected a duration such as 90s or 8h");
    });
    add_option(command, "--shard", "K/N", "Play every Nth world, from the Kth",
               [this](Text text) { arguments_.shard = parse_shard(text); });
    add_campaign_options(command, "Picks the worlds");
  }

  void add_sweep() {
    CLI::App* command = add("sweep", "Repeat scenarios with each fault at each point",
                            "quotasim sweep worker/antigravity-quota/recovers", sweep);
    add_scenario_options(command);
    add_campaign_options(command, timing_seed_help);
  }

  void add_merge() {
    CLI::App* command =
        add("merge", "Join the shards of an exploration", "quotasim merge shard-* --out whole", merge);
    command->add_option("shards", arguments_.which, "The folder of each shard")->required();
    add_out(command)->required();
  }

  void add_serve() {
    CLI::App* command =
        add("serve", "Serve the fakes alone, for use by hand or from your own tests",
            "quotasim serve --port 9000 --relay http://127.0.0.1:8400", [this](const Arguments&) {
              serve::run(serving_);
              return Exit::all_held;
            });
    const auto add_url = [&](const char* name, const char* help, std::optional<recovery::io::Url>& url) {
      add_option(command, name, "URL", help, [name, &url](Text text) {
        url = recovery::io::parse_url(text);
        if (!url || url->secure) {
          throw CLI::ValidationError(name, "expected an address such as http://127.0.0.1:8400");
        }
      });
    };
    add_option(command, "--port", "N", "Take this port and the next four (default: any that are free)",
               [this](Text text) {
                 serving_.port = static_cast<std::uint16_t>(parse_count("--port", text, 1, 65531));
               });
    add_url("--relay", "Your relay, without /v1, for request steps and the fake Codex", serving_.relay);
    add_url("--webhook", "Where Lark posts its events", serving_.webhook);
    command->add_flag("--load-test", serving_.is_load_test,
                      "Record nothing, and send healthy answers without pauses");
    command->add_flag("--encrypt", serving_.encrypts_events, "Encrypt and sign those events");
  }

  static constexpr const char* timing_seed_help = "Picks the simulator's delays, splits and order";

  CLI::App app_{"Replays quota faults against a relay or a chat worker, and judges what it does.",
                "quotasim"};
  std::map<const CLI::App*, Action> actions_;
  Arguments arguments_;
  std::string starter_folder_ = ".";
  std::string starter_kind_ = "relay";
  serve::Options serving_;
};

int run_command(int word_count, char** words) {
  // These two are how quotasim calls itself.
  const std::string_view first = word_count > 2 ? words[1] : "";
  if (first == subjects::keeper_command && word_count > 3) return subjects::run_keeper(words + 2);
  if (first == subjects::codex_bridge_command) {
    return subjects::run_codex_bridge(static_cast<std::uint16_t>(parse_count("port", words[2], 1, 65535)));
  }
  return static_cast<int>(CommandLine().carry_out(word_count, words));
}

int complain(std::string_view message, Exit exit) {
  Progress::clear();
  std::cerr << "quotasim: " << reports::printable_lines(message);
  return static_cast<int>(exit);
}

}  // namespace
}  // namespace quotasim::cli

int main(int argc, char** argv) try {
  return quotasim::cli::run_command(argc, argv);
} catch (const recovery::io::InputError& error) {
  return quotasim::cli::complain(error.what(), quotasim::reports::Exit::bad_input);
} catch (const quotasim::runner::Interrupted&) {
  return quotasim::cli::complain("interrupted", quotasim::reports::Exit::interrupted);
} catch (const std::exception& error) {
  return quotasim::cli::complain(error.what(), quotasim::reports::Exit::no_verdict);
}
